package cli

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/castoff-cli/castoff/internal/cli/jobfile"
	"github.com/castoff-cli/castoff/internal/fault"
)

// jobKeys returns the flag behind each key of a job file: that of the first verb to have it.
func jobKeys(root *cobra.Command) map[string]*pflag.Flag {
	keys := map[string]*pflag.Flag{
		"script": {Value: text(nil, "FILE"), Usage: "the script to start, or with exec the program on the host"},
		"args":   {Value: list(nil, "ARG"), Usage: "the payload's arguments; repeatable"},
	}
	for _, verb := range slices.Concat(root.Commands(), []*cobra.Command{root}) {
		verb.LocalFlags().VisitAll(func(f *pflag.Flag) {
			if keys[f.Name] == nil && groupOf(f) != "" && groupOf(f) != groupJobFile {
				keys[f.Name] = f
			}
		})
	}
	return keys
}

func repeatable(f *pflag.Flag) bool  { return strings.Contains(f.Usage, "repeatable") }
func takesCommas(f *pflag.Flag) bool { return strings.Contains(f.Value.Type(), "[,") }

// readJobFile returns keys that each have the arguments of their flag.
func readJobFile(path string, flags map[string]*pflag.Flag) ([]jobfile.Key, error) {
	keys, err := jobfile.Read(path)
	if err != nil {
		return nil, err
	}
	errs := make([]error, len(keys))
	for i := range keys {
		errs[i] = fit(&keys[i], flags)
	}
	return keys, fault.Join(errs...)
}

var yamlBooleans = map[string]string{"yes": "true", "on": "true", "no": "false", "off": "false"}

func fit(key *jobfile.Key, flags map[string]*pflag.Flag) error {
	f := flags[key.Name]
	switch {
	case f == nil:
		near := nearest(slices.Sorted(maps.Keys(flags)), "", strings.TrimLeft(key.Name, "-"))
		if near == "" {
			near = "the keys are script, args and the long flags, as castoff run --help lists them"
		}
		return fault.Hintf(near, "%s: unknown key %q", key.Where, key.Name)
	case key.Shape == jobfile.Map && key.Name != "env":
		return fault.Hintf("look at the indent of the next line, or put the value in single quotes", "%s: %s takes no map", key.Where, key.Name)
	case key.Name == "args" && key.Shape == jobfile.Single && strings.ContainsAny(key.Values[0], " \t\n,"):
		return fault.Hintf("write a list: [a, b] is two arguments, and ['a b'] is one", "%s: args could be one argument or several", key.Where)
	case key.Name == "limit" && len(key.Values) > 1:
		return fault.Hintf("write one pattern: web,db is the hosts of either, and web,&db those of both", "%s: a list under limit could mean any or all of its patterns", key.Where)
	case repeatable(f):
	case takesCommas(f):
		key.Values = []string{strings.Join(key.Values, ",")}
	case len(key.Values) != 1:
		return fmt.Errorf("%s: %s takes one value", key.Where, key.Name)
	case f.NoOptDefVal != "" && yamlBooleans[strings.ToLower(key.Values[0])] != "":
		key.Values[0] = yamlBooleans[strings.ToLower(key.Values[0])]
	}
	return nil
}

// JobSchema returns the JSON Schema of a job file.
func JobSchema() string {
	type schema = map[string]any
	// An editor's YAML takes 2.10 for a number, and castoff for its text.
	scalar := []string{"string", "number", "boolean"}
	properties := schema{}
	for name, f := range jobKeys((&app{}).commands()) {
		s := schema{"description": strings.TrimSuffix(f.Usage, "; repeatable")}
		switch v, _ := f.Value.(*value); {
		case v == nil:
			s["type"] = "boolean"
		case name == "env":
			s["type"], s["items"], s["additionalProperties"] = []string{"object", "array", "string"}, schema{"type": "string"}, schema{"$ref": "#/$defs/text"}
		case repeatable(f) || takesCommas(f):
			s["$ref"] = "#/$defs/texts"
		case v.choices != nil && f.NoOptDefVal != "":
			s["anyOf"] = []schema{{"type": "boolean"}, {"enum": v.choices}}
		case v.choices != nil:
			s["enum"] = v.choices
		default:
			s["$ref"] = "#/$defs/text"
		}
		properties[name] = s
	}
	text, _ := json.MarshalIndent(schema{ // It holds only strings and lists of them.
		"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "A job file of castoff",
		"type": "object", "properties": properties, "additionalProperties": false,
		"$defs": schema{"text": schema{"type": scalar}, "texts": schema{"type": append(scalar, "array"), "items": schema{"type": scalar}}},
	}, "", "  ")
	return string(text) + "\n"
}
