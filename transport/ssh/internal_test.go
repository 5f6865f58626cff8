package ssh

import (
	"testing"
)

func TestNativePath(t *testing.T) {
	for remote, want := range map[string]string{
		"/C:/Users/x y/name": `C:\Users\x y\name`, "d:/a/b": `d:\a\b`, "/home/c:/x": "/home/c:/x",
	} {
		if got := nativePath(remote); got != want {
			t.Errorf("nativePath(%q) = %q; want %q", remote, got, want)
		}
	}
}
