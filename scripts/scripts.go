// Package scripts holds the host programs: POSIX sh in sh/ and Windows
// PowerShell in powershell/. Package launcher sends them with every call.
// probe/ has the payloads of castoff check --full.
package scripts

import (
	"embed"
	"io/fs"
)

//go:embed sh powershell probe
var files embed.FS

// Source returns the text of one file of a host program, such as
// "sh/launch/launch.sh". The files are no interface: their names and contents change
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

// Below is List for a folder and all the folders in it.
func Below(folder string) (names []string) {
	err := fs.WalkDir(files, folder, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return err
	})
	if err != nil {
		panic(err)
	}
	return names
}
