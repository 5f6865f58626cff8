package protocol

import (
	"maps"
	"slices"
	"strings"
)

// Details are what a host keeps of a request for later readers, as words of ASCII.
// A run from a release before request ids has none.
type Details struct {
	// Request is the request's id.
	Request string
	// Owner is the label that the run's client gave it, if any.
	Owner string
	// Service is set for a launch with a condition of readiness.
	Service bool
	// Masked is set if the run's log may hold values that must not be shown unasked.
	Masked bool
	// Limits are by the names of their fields.
	Limits map[string]string
	// Variables are names. They come last, and a long list is cut.
	Variables []string
}

func (d Details) String() string {
	words := []string{"id=" + d.Request}
	if d.Owner != "" {
		words = append(words, "owner="+d.Owner)
	}
	if d.Service {
		words = append(words, "service")
	}
	if d.Masked {
		words = append(words, "masked")
	}
	for _, name := range slices.Sorted(maps.Keys(d.Limits)) {
		words = append(words, "limit="+name+":"+d.Limits[name])
	}
	if d.Variables != nil {
		words = append(words, "names="+strings.Join(d.Variables, ","))
	}
	return strings.Join(words, " ")
}

func parseDetails(text string) (d Details) {
	for word := range strings.FieldsSeq(text) {
		switch key, value, _ := strings.Cut(word, "="); key {
		case "id":
			d.Request = value
		case "owner":
			d.Owner = value
		case "service":
			d.Service = true
		case "masked":
			d.Masked = true
		case "limit":
			if d.Limits == nil {
				d.Limits = map[string]string{}
			}
			name, amount, _ := strings.Cut(value, ":")
			d.Limits[name] = amount
		case "names":
			d.Variables = strings.Split(value, ",")
		}
	}
	return d
}
