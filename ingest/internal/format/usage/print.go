package usage

import (
	"encoding/json"
	"strconv"
)

// A Printer writes the entries of a Batch as JSON lines that parse to the same entries. The batch must hold their configurations.
type Printer struct {
	Batch *Batch
	ends  map[Content][]byte
}

// Append appends an entry's line.
func (p *Printer) Append(dst []byte, entry Entry) []byte {
	uuid, _ := json.Marshal(string(p.Batch.UUIDs.Value(entry.UUID))) // text always marshals
	dst = append(append(dst, `{"uuid": `...), uuid...)
	dst = strconv.AppendInt(append(dst, `, "log_time": `...), entry.Time, 10)
	end, known := p.ends[entry.Content]
	if !known {
		if end = p.end(entry.Content); p.ends == nil {
			p.ends = map[Content][]byte{}
		}
		p.ends[entry.Content] = end
	}
	return append(dst, end...)
}

// end is what follows the time.
func (p *Printer) end(content Content) []byte {
	var object []byte
	switch {
	case content.ConfigID != 0:
		object, _ = json.Marshal(p.Batch.Configs[content.ConfigID].settings()) // the numbers are finite
	case content.Extra != 0:
		object = p.Batch.Extras.Value(content.Extra)
	default:
		return []byte("}\n")
	}
	return append(append([]byte(", "), object[1:]...), '\n')
}

func (c Config) settings() map[string]any {
	settings := map[string]any{"model_architecture": nil} // which makes it a start
	for _, pair := range c.Extra {
		settings[pair.Key] = pair.Value
	}
	for i, value := range c.Values() {
		if value.Set {
			settings[Fields[i].Name] = [...]any{Text: value.Text, Integer: value.Integer, Real: value.Real, Flag: value.Integer != 0}[Fields[i].Type]
		}
	}
	return settings
}
