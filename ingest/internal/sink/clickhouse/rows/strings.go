package rows

import (
	"encoding/binary"
	"slices"

	"github.com/ClickHouse/ch-go/proto"
)

// wireStrings is a String column kept as it is sent. proto.ColStr holds 16
// more bytes a row and is copied once more on the way out, which doubles the
// memory of a large batch.
type wireStrings struct {
	encoded []byte
	rows    int
}

func (c *wireStrings) AppendBytes(value []byte) {
	if needed := len(value) + binary.MaxVarintLen64; cap(c.encoded)-len(c.encoded) < needed {
		c.encoded = slices.Grow(c.encoded, max(needed, len(c.encoded)))
	}
	c.encoded = append(binary.AppendUvarint(c.encoded, uint64(len(value))), value...)
	c.rows++
}

func (*wireStrings) Type() proto.ColumnType         { return proto.ColumnTypeString }
func (c *wireStrings) Rows() int                    { return c.rows }
func (c *wireStrings) Reset()                       { c.encoded, c.rows = c.encoded[:0], 0 }
func (c *wireStrings) EncodeColumn(b *proto.Buffer) { b.PutRaw(c.encoded) }
func (c *wireStrings) WriteColumn(w *proto.Writer)  { w.ChainWrite(c.encoded) }

// stringArrays is an Array(String) column. Each of ends is the number of members up to the end of a row.
type stringArrays struct {
	ends    proto.ColUInt64
	members *wireStrings
}

func (stringArrays) Type() proto.ColumnType { return proto.ColumnTypeString.Array() }
func (c stringArrays) Rows() int            { return len(c.ends) }

func (c stringArrays) EncodeColumn(b *proto.Buffer) {
	c.ends.EncodeColumn(b)
	c.members.EncodeColumn(b)
}

func (c stringArrays) WriteColumn(w *proto.Writer) {
	c.ends.WriteColumn(w)
	c.members.WriteColumn(w)
}
