package posix

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/syntax"

	"github.com/castoff-cli/castoff/internal/host/protocol"
)

func TestTrimmingKeepsWhatCanRun(t *testing.T) {
	k := known{"req_once": "1", "req_sudo": "", "req_ready": "log", "vault": ""}
	const same = ""
	for _, c := range [][2]string{
		{`if [ "$req_sudo" ]; then a || b; fi`, ":"},
		{"if [ \"$vault\" ] && c; then\n\ta\n\n\tb\nfi\nif c; then d; fi", ":\nif c; then d; fi"},
		{`if [ "$req_sudo" ]; then a; else b; fi`, "b"},
		{`if [ "$req_once" = 2 ]; then a; fi`, ":"},
		{`if [ "$req_once" != 1 ]; then a; fi`, ":"},
		{`if [ "$req_sudo" ] || [ "$vault" ]; then a; fi`, ":"},
		{"if [ \"$req_sudo\" ]; then\n\tif a; then\n\t\tb\n\tfi\n\tc\nfi", ":"},
		{"if [ \"$req_sudo\" ]; then\n\ta\nelif b; then\n\tc\nfi", "if b; then\n\tc\nfi"},
		{"if [ \"$req_sudo\" ]; then\n\ta\nelse\n\tif [ \"$vault\" ]; then b; fi\n\tc\nfi", "\t:\n\tc"},
		{"case $req_ready in\nfile) a ;;\nlog) b ;;\nport)\n\tc\n\t;;\n*) d ;;\nesac", "case $req_ready in\nlog) b ;;\n*) d ;;\nesac"},
		{"case $req_run in\nfile) a ;;\nesac", same},
		{`if [ "$req_once" = 1 ]; then a; fi`, same},
		{`if [ "$req_once" != 0 ]; then a; fi`, same},
		{`if [ "$req_once" ]; then a; fi`, same},
		{`if [ "$req_run" ]; then a; fi`, same},
		{`if [ "$req_sudo" ]; then a; elif b; then c; fi`, same},
		{`if [ "$req_sudo" ]; then a; fi; if b; then c; fi`, same},
		{"if [ \"$req_sudo\" ]; then\n\ta\nfi | b", same},
		{`if [ "$req_sudo" ] && a || b; then c; fi`, same},
		{`if [ "$req_sudo" ] || b; then c; fi`, same},
	} {
		if got := k.trim(c[0]); got != cmp.Or(c[1], c[0]) {
			t.Errorf("%s became %s", c[0], got)
		}
	}
}

func TestAnEmptyCommandStaysWhereItsStatusCounts(t *testing.T) {
	const kept = "f() {\na\n:\ng $?\n:\nreturn\n:\n}\n"
	if got := keepCalled([]string{kept + "g() {\n:\nb_c\n}\nh() { f; }\n"}, "f")[0]; got != kept+"g() {\nb_c\n}\n" {
		t.Errorf("got:\n%s", got)
	}
}

// The parser, which knows nothing of layout, judges what each function still does.
func TestATrimmedProgramDoesTheSame(t *testing.T) {
	texts := sources(t)
	whole := functionsOf(t, texts)
	for option, choices := range options {
		for _, choice := range choices {
			v := variant{protocol.Launch, map[string]string{}, true}
			for name, values := range options {
				v.req[name] = values[0]
			}
			v.req[option] = choice
			values, k := v.values(), known{}
			for name, value := range values {
				k["req_"+name] = value
			}
			for _, file := range slices.Concat(v.files().passed, v.files().kept) {
				trimmed := k.trim(texts[file])
				if trimmed == texts[file] {
					continue
				}
				for name, body := range functionsOf(t, map[string]string{file: trimmed})[file] {
					got, want := useOf(t, body, values), useOf(t, whole[file][name], values)
					delete(got.calls, ":")
					delete(want.calls, ":")
					got.calls["["], want.calls["["] = true, true
					if !maps.Equal(got.calls, want.calls) || !maps.Equal(got.sets, want.sets) {
						t.Errorf("%v: %s calls %v and sets %v, and did %v and %v", v, name, sorted(got.calls), sorted(got.sets), sorted(want.calls), sorted(want.sets))
					}
				}
			}
		}
	}
}

func TestShorteningChangesNoMessage(t *testing.T) {
	var all strings.Builder
	for _, name := range sorted(sources(t)) {
		if name != "variables" {
			all.WriteString(respace(minify(source(name))))
		}
	}
	literals := func(program string) (texts []string) {
		syntax.Walk(parse(t, program), func(node syntax.Node) bool {
			switch node := node.(type) {
			case *syntax.SglQuoted:
				texts = append(texts, node.Value)
			case *syntax.DblQuoted:
				for _, part := range node.Parts {
					if lit, ok := part.(*syntax.Lit); ok {
						texts = append(texts, lit.Value)
					}
				}
			}
			return true
		})
		return texts
	}
	before, after := literals(all.String()), literals(shorten(all.String()))
	code := regexp.MustCompile(`[$_=]`)
	for i, text := range before {
		if after[i] != text && !code.MatchString(text) {
			t.Errorf("%q became %q", text, after[i])
		}
	}
}
