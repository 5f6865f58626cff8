package provider

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-go/tftypes"

	"github.com/castoff-cli/castoff/internal/units"
)

// An object is the attributes of a configuration, a plan or a state, by name.
type object map[string]tftypes.Value

// objectOf returns a copy, which is empty for a null or unknown value.
func objectOf(v tftypes.Value) object {
	o := object{}
	var attributes map[string]tftypes.Value
	if v.Type() != nil && v.As(&attributes) == nil {
		maps.Copy(o, attributes)
	}
	return o
}

// like returns the object as a value of the type that v has.
func (o object) like(v tftypes.Value) tftypes.Value {
	return tftypes.NewValue(v.Type(), map[string]tftypes.Value(o))
}

// has reports whether the attribute is set, or may turn out to be.
func (o object) has(name string) bool {
	v, found := o[name]
	return found && !v.IsNull()
}

func (o object) known(names ...string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return o.has(name) && !o[name].IsFullyKnown() })
}

// text is empty for a null or unknown value.
func (o object) text(name string) string {
	if !o.has(name) {
		return ""
	}
	s, _ := textOf(o[name])
	return s
}

func (o object) set(name string, value any) { o[name] = tftypes.NewValue(o[name].Type(), value) }

// forget leaves attributes to be known after the apply.
func (o object) forget(names ...string) {
	for _, name := range names {
		o.set(name, tftypes.UnknownValue)
	}
}

// fill sets an attribute that the plan has left open.
func (o object) fill(name string, value any) {
	if !o.known(name) {
		o.set(name, value)
	}
}

// differs is also true where the present value is unknown.
func (o object) differs(prior object, names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return !o[name].Equal(prior[name]) })
}

func (s *settings) known(groups []group) bool {
	return !slices.ContainsFunc(flatten(groups), func(a attribute) bool { return !a.is(computed|writeOnly) && !s.given.known(a.name) })
}

// decode checks each value by itself. What is unknown stays zero, or is left out
// of its list. An unknown value in a map is empty.
func decode(of func(*settings) []group, given object) (*settings, diag.Diagnostics) {
	s := &settings{given: given, waitForHost: 5 * time.Minute, grace: 10 * time.Second, rerunIfFailed: true}
	s.groups = of(s)
	var diags diag.Diagnostics
	for _, a := range flatten(s.groups) {
		if a.is(computed) || !given.has(a.name) || !given[a.name].IsKnown() {
			continue
		}
		if err := a.decode(given[a.name]); err != nil {
			diags.AddAttributeError(path.Root(a.name), "Invalid "+a.name, sentence(err.Error()))
		}
	}
	return s, diags
}

func (a attribute) decode(v tftypes.Value) error {
	switch into := a.into.(type) {
	case *[]string:
		return eachOf(v, func(item string) error { *into = append(*into, item); return nil })
	case *[]int64:
		return eachOf(v, func(item string) error {
			n, err := wholeNumber(item)
			*into = append(*into, n)
			return err
		})
	case *map[string]string:
		return decodeMap(v, into)
	}
	given, err := textOf(v)
	if err != nil {
		return err
	}
	if err := a.parse(given); err != nil {
		return err
	}
	switch zero := reflect.ValueOf(a.into).Elem().IsZero(); {
	case zero && a.is(positive):
		return errors.New("it must be more than 0")
	case zero && a.is(required|defaulted):
		return errors.New("it must not be empty")
	}
	return nil
}

func (a attribute) parse(given string) (err error) {
	var n int64
	switch into := a.into.(type) {
	case *bool:
		if *into = given == "true"; !*into && given != "false" {
			err = fmt.Errorf("%q is neither true nor false", given)
		}
	case *int:
		n, err = wholeNumber(given)
		*into = int(n)
	case *time.Duration:
		*into, err = units.ParseDuration(given)
	case *size:
		n, err = units.ParseSize(given)
		*into = size(n)
	default:
		if a.choices != nil && !slices.Contains(a.choices, given) {
			return fmt.Errorf("%q is not one of %s", given, spell(a.choices))
		}
		reflect.ValueOf(into).Elem().SetString(given)
	}
	return err
}

func wholeNumber(given string) (int64, error) {
	n, err := strconv.ParseInt(given, 10, 64)
	if err != nil {
		return 0, fmt.Errorf("%q is not a whole number", given)
	}
	return n, nil
}

// textOf converts as the language does. The arguments of a function have had no schema to do that.
func textOf(v tftypes.Value) (string, error) {
	var s string
	var b bool
	var n big.Float
	switch {
	case !v.IsKnown():
		return "", nil
	case v.As(&s) == nil:
		return s, nil
	case v.As(&b) == nil:
		return strconv.FormatBool(b), nil
	case v.As(&n) == nil:
		return n.Text('f', -1), nil
	}
	return "", errors.New("a single value is required, not a list or a map")
}

func eachOf(v tftypes.Value, take func(string) error) error {
	var items []tftypes.Value
	if v.As(&items) != nil {
		return errors.New("a list is required")
	}
	for i, item := range items {
		if item.IsNull() {
			return fmt.Errorf("element %d is null", i)
		}
		if !item.IsKnown() {
			continue
		}
		s, err := textOf(item)
		if err = cmp.Or(err, take(s)); err != nil {
			return fmt.Errorf("element %d: %w", i, err)
		}
	}
	return nil
}

func decodeMap(v tftypes.Value, into *map[string]string) (err error) {
	var items map[string]tftypes.Value
	if v.As(&items) != nil {
		return errors.New("a map is required")
	}
	*into = map[string]string{}
	for key, item := range items {
		if item.IsNull() {
			continue
		}
		if (*into)[key], err = textOf(item); err != nil {
			return fmt.Errorf("%s: %w", key, err)
		}
	}
	return nil
}

func spell(choices []string) string {
	last := len(choices) - 1
	return "`" + strings.Join(choices[:last], "`, `") + "` and `" + choices[last] + "`"
}
