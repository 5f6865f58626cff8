// Package scripts holds the host programs: POSIX sh in sh/ and Windows
// PowerShell in powershell/. Package launcher sends them with every call.
// probe/ has the payloads of castoff check --full.
package scripts

import "embed"

//go:embed sh powershell probe
var files embed.FS

// Source returns the text of one file of a host program, such as
// "sh/launch.sh". The files are no interface: their names and contents change
// between releases. It panics if there is no such file.
func Source(name string) string {
	text, err := files.ReadFile(name)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// List returns the files in a folder, such as "powershell/core", in order and
// as Source takes them. It panics if there is no such folder.
func List(folder string) (names []string) {
	entries, err := files.ReadDir(folder)
	if err != nil {
		panic(err)
	}
	for _, entry := range entries {
		if !entry.IsDir() {
			names = append(names, folder+"/"+entry.Name())
		}
	}
	return names
}
