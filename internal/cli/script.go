package cli

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// saveLauncher writes the file of script -o, but never over one of its inputs.
func saveLauncher(path string, text []byte, mode fs.FileMode, inputs []string) error {
	old, err := os.Stat(path)
	switch {
	case err != nil:
		err = replaceFile(path, text, mode)
	case old.IsDir():
		err = errors.New("it is a folder")
	case !old.Mode().IsRegular(): // A device or a pipe must stay one.
		err = os.WriteFile(path, text, mode)
	default:
		for _, input := range inputs {
			if info, err := os.Stat(input); err == nil && os.SameFile(old, info) {
				return fmt.Errorf("-o %s would replace %s, which the launcher is made from", path, input)
			}
		}
		var target string
		if target, err = filepath.EvalSymlinks(path); err == nil {
			err = replaceFile(target, text, mode)
		}
	}
	if err == nil {
		return nil
	}
	if cause := errors.Unwrap(err); cause != nil {
		err = cause // without the temporary file's name
	}
	return fmt.Errorf("cannot write %s: %w", path, err)
}

// replaceFile renames last, so that a failure leaves what was there.
func replaceFile(path string, text []byte, mode fs.FileMode) error {
	f, err := os.CreateTemp(filepath.Dir(path), ".castoff-*")
	if err != nil {
		return err
	}
	_ = f.Chmod(mode) // It is private already, and some file systems have no modes.
	if _, err = f.Write(text); err == nil {
		err = f.Sync()
	}
	if closeErr := f.Close(); err == nil {
		err = closeErr
	}
	if err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		_ = os.Remove(f.Name())
	}
	return err
}
