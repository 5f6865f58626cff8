// Package settings gives the tests of the host programs a job's settings. They
// cannot ask package launcher, which imports what they test.
package settings

import (
	"os"
	"regexp"
	"sync"

	"github.com/castoff-cli/castoff/internal/host/protocol"
)

// source is found from the tests' working folder, which is two below internal.
var source = sync.OnceValue(func() string {
	text, err := os.ReadFile("../../../launcher/settings.go")
	if err != nil {
		panic(err)
	}
	return string(text)
})

var names = sync.OnceValue(func() [][]string {
	return regexp.MustCompile(`protocol\.\w+\("(\w+)"`).FindAllStringSubmatch(source(), -1)
})

// With returns every setting that a launch has. Those that values lacks are empty.
func With(values map[string]string) (fields []protocol.Field) {
	for _, found := range names() {
		fields = append(fields, protocol.Text(found[1], values[found[1]]))
	}
	return fields
}
