package ssh

import (
	"crypto/hmac"
	"crypto/sha1"
	"testing"

	"pgregory.net/rapid"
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

func TestHashNameIsHMAC(t *testing.T) {
	for seed := range 200 {
		key := salt(rapid.SliceOfN(rapid.Byte(), sha1.Size, sha1.Size).Example(seed))
		name := rapid.StringN(seed, 400, -1).Example(seed)
		mac := hmac.New(sha1.New, key[:])
		mac.Write([]byte(name))
		if got := hashName(key, name); !hmac.Equal(got[:], mac.Sum(nil)) {
			t.Fatalf("hashName(%x, %q) = %x", key, name, got)
		}
	}
}
