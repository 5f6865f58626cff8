package winrm

import (
	"os"
	"path/filepath"
	"testing"
)

func TestALeftOverCacheDoesNotChooseTheUser(t *testing.T) {
	t.Setenv("KRB5CCNAME", "")
	c := &kerberosConfig{cache: "KCM:", usualCache: filepath.Join(t.TempDir(), "krb5cc")}
	if err := os.WriteFile(c.usualCache, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if path, err := c.cachePath(false); err == nil {
		t.Errorf("with no user: got %s", path)
	}
	if path, err := c.cachePath(true); path != c.usualCache {
		t.Errorf("with a user: got %q, %v", path, err)
	}
}
