package logs

// The context of a failure is this many records around it. The ones before wait in the saved state,
// so they are clipped.
const (
	recordsBefore = 20
	recordsAfter  = 60
	longestBefore = 1024
)

// context picks the records to keep when only those that matter are stored.
type context struct {
	Before []Record `json:",omitempty"` // a ring of the last records not kept, oldest at Oldest
	Oldest int      `json:",omitempty"`
	After  int      `json:",omitempty"` // records still to keep after a failure
}

func (c *context) filter(sink Sink, r *Record, result outcome) {
	switch {
	case result.failure:
		for i := range c.Before {
			sink.Record(&c.Before[(c.Oldest+i)%len(c.Before)])
		}
		*c = context{After: recordsAfter}
	case c.After > 0:
		c.After--
	case !result.matched:
		c.remember(r)
		return
	}
	sink.Record(r)
}

func (c *context) remember(r *Record) {
	if len(c.Before) < recordsBefore {
		c.Before = append(c.Before, Record{})
		c.Oldest = len(c.Before) - 1
	}
	slot := &c.Before[c.Oldest]
	c.Oldest = (c.Oldest + 1) % len(c.Before)
	slot.Process = append(slot.Process[:0], r.Process...)
	slot.Location = append(slot.Location[:0], r.Location...)
	slot.Message = append(slot.Message[:0], clip(r.Message, longestBefore)...)
	kept := *r
	kept.Process, kept.Location, kept.Message = slot.Process, slot.Location, slot.Message
	*slot = kept
}
