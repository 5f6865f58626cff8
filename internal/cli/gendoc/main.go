// Gendoc renders the command line's help as docs/cli.md or as a man page.
//
//	go run ./internal/cli/gendoc markdown > docs/cli.md
//	go run ./internal/cli/gendoc man > castoff.1
package main

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/castoff-cli/castoff/internal/cli"
)

func main() {
	var w writer
	switch strings.Join(os.Args[1:], " ") {
	case "markdown":
		w = &markdown{}
	case "man":
		w = &roff{}
	default:
		fmt.Fprintln(os.Stderr, "usage: gendoc markdown|man")
		os.Exit(2)
	}
	if _, err := os.Stdout.WriteString(render(w)); err != nil {
		fmt.Fprintln(os.Stderr, "gendoc:", err)
		os.Exit(1)
	}
}

// A writer is one format. Text marks literals with backquotes.
type writer interface {
	title(summary string)
	section(heading string)
	subsection(heading string)
	paragraph(text string)
	code(lines []string)
	list(term, meaning string, rows [][2]string)
	String() string
}

func render(w writer) string {
	manual := cli.Manual()
	w.title(manual.Summary)
	var synopses []string
	for _, verb := range manual.Verbs {
		synopses = append(synopses, verb.Synopses...)
	}
	w.section("Synopsis")
	w.code(synopses)
	w.section("Description")
	for _, text := range manual.Paragraphs {
		w.paragraph(literals(text))
	}

	w.section("Verbs")
	shared := sharedGroups(manual.Verbs)
	for _, verb := range manual.Verbs {
		w.subsection(verb.Verb)
		for _, text := range verb.Paragraphs {
			w.paragraph(literals(text))
		}
		w.code(verb.Examples)
		var own []cli.Flag
		for _, g := range verb.Groups {
			own = append(own, slices.DeleteFunc(slices.Clone(g.Flags), func(f cli.Flag) bool { return shared.has(g.Heading, f) })...)
		}
		flagList(w, own)
	}

	w.section("Shared flags")
	for _, g := range shared {
		w.subsection(g.Heading)
		w.paragraph("For " + strings.Join(g.verbs, ", ") + ".")
		flagList(w, g.Flags)
	}
	reference(w)
	return strings.TrimRight(w.String(), "\n") + "\n"
}

// A sharedGroup is the flags that several verbs have under the same heading.
type sharedGroup struct {
	cli.FlagGroup
	verbs []string
}

type sharing []sharedGroup

func (s sharing) has(heading string, f cli.Flag) bool {
	return slices.ContainsFunc(s, func(g sharedGroup) bool { return g.Heading == heading && slices.Contains(g.Flags, f) })
}

// sharedGroups takes its headings from run, which has them all.
func sharedGroups(verbs []cli.Page) (shared sharing) {
	for _, g := range verbs[0].Groups {
		s := sharedGroup{FlagGroup: cli.FlagGroup{Heading: g.Heading}}
		uses := map[cli.Flag]int{}
		for _, verb := range verbs {
			if i := slices.IndexFunc(verb.Groups, func(own cli.FlagGroup) bool { return own.Heading == g.Heading }); i >= 0 {
				s.verbs = append(s.verbs, verb.Verb)
				for _, f := range verb.Groups[i].Flags {
					uses[f]++
				}
			}
		}
		s.Flags = slices.DeleteFunc(slices.Clone(g.Flags), func(f cli.Flag) bool { return uses[f] < 2 })
		shared = append(shared, s)
	}
	return shared
}

func flagList(w writer, flags []cli.Flag) {
	var rows [][2]string
	for _, f := range flags {
		rows = append(rows, [2]string{"`" + f.Spelling + "`", literals(f.Usage)})
	}
	if rows != nil {
		w.list("Flag", "Meaning", rows)
	}
}

// literals marks the flags, variables and patterns in help text.
func literals(text string) string {
	words := strings.Fields(text)
	for i, word := range words {
		bare := strings.TrimRight(word, ",;:.)")
		if bare != "" && (strings.ContainsAny(bare[:1], "-$~@") || strings.ContainsAny(bare, "[=_") || strings.Contains(bare[1:], ":")) {
			words[i] = "`" + bare + "`" + word[len(bare):]
		}
	}
	return strings.Join(words, " ")
}
