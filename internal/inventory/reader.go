package inventory

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

const hintAnsible = "let Ansible read it: ansible-inventory -i INVENTORY --list | castoff ... -i -"

const vaultMark = "$ANSIBLE_VAULT;"

func expandHome(path string) string {
	if rest, found := strings.CutPrefix(path, "~/"); found {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, rest)
		}
	}
	return path
}

// An ansibleReader adds inventories to a catalog, and knows where their other variables are.
type ansibleReader struct {
	catalog *catalog
	// varsDirs holds the folders of the inventories, in any format.
	varsDirs []string
	// file is the inventory being read, or "" if its hosts were written elsewhere.
	file string
	// isListing says that the last file came from ansible-inventory, which
	// has applied group_vars and host_vars, and may have decrypted them.
	isListing bool
	// hasSource says that some host is from an inventory that is no such listing.
	hasSource bool
}

// begin says which file comes next, in any format. It is "" for standard input.
func (a *ansibleReader) begin(file string) { a.file, a.isListing = file, false }

// addVarsDir makes group_vars and host_vars in dir apply, unless the file just read from it has them already.
func (a *ansibleReader) addVarsDir(dir string, wholeFolder bool) {
	if wholeFolder || !a.isListing {
		a.varsDirs = append(a.varsDirs, dir)
	}
}

func (a *ansibleReader) set(g *group, v variable) (err error) {
	a.catalog.mentions++
	if v.name != "ansible_group_priority" {
		g.vars = g.vars.with(v)
	} else if g.priority, err = strconv.Atoi(v.text); err != nil {
		return errors.New("ansible_group_priority must be a whole number")
	}
	return nil
}
