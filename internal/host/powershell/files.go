package powershell

import (
	"path"
	"strconv"
	"strings"

	"github.com/castoff-cli/castoff/internal/host/protocol"
)

// listFiles returns the entries that launch/files.ps1 reads, and the contents of those that are files.
func listFiles(job *protocol.Job) (entries []string, contents [][]byte) {
	add := func(file protocol.File, paths ...string) {
		size := len(file.Data)
		if file.Dir {
			size = -1
		} else {
			contents = append(contents, file.Data)
		}
		entries = append(entries, strconv.Itoa(size)+"|"+strings.ReplaceAll(strings.Join(paths, "|"), "/", `\`))
	}
	if job.Script != nil {
		add(*job.Script, "script/"+job.Script.Path)
	}
	folders := foldersBeside(job)
	for _, file := range job.Files {
		top, _, _ := strings.Cut(file.Path, "/")
		paths := []string{"files/" + file.Path}
		for _, folder := range folders[top] {
			paths = append(paths, folder+file.Path)
		}
		add(file, paths...)
	}
	return entries, contents
}

// foldersBeside says where, from the script's folder, each top-level file or folder is copied to.
// The script, and then the deeper paths, win a clash of names, in which case does not count.
func foldersBeside(job *protocol.Job) map[string][]string {
	if job.Script == nil || !job.Has("files_beside") {
		return nil
	}
	folders, taken := map[string][]string{}, map[string]bool{strings.ToUpper(job.Script.Path): true}
	for _, deeper := range job.Beside {
		// No script could name a folder that Windows cannot have.
		if top, _, _ := strings.Cut(deeper, "/"); checkFileName(deeper) == nil && !strings.EqualFold(top, job.Script.Path) {
			folder, name := path.Split(deeper)
			folders[name], taken[strings.ToUpper(top)] = append(folders[name], folder), true
		}
	}
	for _, file := range job.Files {
		if top, _, _ := strings.Cut(file.Path, "/"); !taken[strings.ToUpper(top)] {
			folders[top], taken[strings.ToUpper(top)] = append(folders[top], ""), true
		}
	}
	return folders
}
