package hostkey

import (
	"bytes"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha1"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	gossh "golang.org/x/crypto/ssh"

	"github.com/castoff-cli/castoff/internal/textfile"
	"github.com/castoff-cli/castoff/transport/ssh/internal/algorithm"
	"github.com/castoff-cli/castoff/transport/ssh/internal/sshconfig"
)

// A knownHosts is one known_hosts file, indexed. The library's reader scans
// every line for every host, and rejects a whole file for one bad line.
type knownHosts struct {
	path     string
	inMemory bool

	mu       sync.RWMutex
	byName   map[string][]*hostEntry
	patterns []*hostEntry
	salts    []salt
	byHash   map[[2]salt][]*hostEntry // by salt and hash

	file    fs.FileInfo // when it was last read
	offset  int64       // the end of the last whole line that was read
	lines   int
	ownSalt salt
	locks   bool // false once a lock could not be had
}

type salt = [sha1.Size]byte

type hostEntry struct {
	marker string // "", "@cert-authority" or "@revoked"
	names  []string
	key    gossh.PublicKey
	path   string
	line   int
}

func (e *hostEntry) String() string { return fmt.Sprintf("%s:%d", e.path, e.line) }

func (s *Store) knownHostsFile(path string) (*knownHosts, error) {
	return s.knownHosts.Get(path, func() (*knownHosts, error) {
		k := &knownHosts{path: path, locks: true}
		k.reset()
		_, _ = rand.Read(k.ownSalt[:])
		f, err := os.Open(path)
		if err == nil {
			defer func() { _ = f.Close() }()
			_, err = k.catchUp(f)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("read known hosts: %w", err)
		}
		return k, nil
	})
}

func (k *knownHosts) reset() {
	k.byName, k.byHash = map[string][]*hostEntry{}, map[[2]salt][]*hostEntry{}
	k.patterns, k.salts, k.offset, k.lines = nil, nil, 0, 0
}

// catchUp reads what f has gained, or all of it if it was replaced. It reports
// whether the last line lacks its newline.
func (k *knownHosts) catchUp(f *os.File) (unfinished bool, err error) {
	info, err := f.Stat()
	if err != nil {
		return false, err
	}
	if k.file != nil && (!os.SameFile(k.file, info) || info.Size() < k.offset) {
		k.reset()
	}
	k.file = info
	if info.Mode().IsRegular() {
		if _, err := f.Seek(k.offset, io.SeekStart); err != nil {
			return false, err
		}
	}
	data, err := io.ReadAll(f)
	if err != nil {
		return false, err
	}
	if bytes.Contains(data, []byte("PRIVATE KEY-----")) || textfile.Marked(data) {
		return false, fmt.Errorf("%s is not a known_hosts file in UTF-8", k.path)
	}
	for line := range strings.Lines(string(data)) {
		k.add(line, k.lines+1)
		if unfinished = !strings.HasSuffix(line, "\n"); !unfinished {
			k.lines++
			k.offset += int64(len(line))
		}
	}
	return unfinished, nil
}

// add indexes a line, and reports whether it could. As with ssh, a file may have others.
func (k *knownHosts) add(line string, number int) bool {
	entry := &hostEntry{path: k.path, line: number}
	fields := strings.Fields(strings.TrimPrefix(line, "\ufeff"))
	if len(fields) > 0 && (fields[0] == "@revoked" || fields[0] == "@cert-authority") {
		entry.marker, fields = fields[0], fields[1:]
	}
	if len(fields) < 3 || fields[0][0] == '#' || fields[0][0] == '@' {
		return false
	}
	blob, err := base64.StdEncoding.DecodeString(fields[2])
	if err != nil {
		return false
	}
	if entry.key, err = gossh.ParsePublicKey(blob); err != nil {
		return false
	}
	if hashed, ok := strings.CutPrefix(fields[0], "|1|"); ok {
		return k.addHashed(hashed, entry)
	}
	names := strings.Split(strings.ToLower(fields[0]), ",")
	if sshconfig.IsPattern(fields[0]) {
		entry.names, k.patterns = names, append(k.patterns, entry)
		return true
	}
	for _, name := range names {
		k.byName[name] = append(k.byName[name], entry)
	}
	return true
}

func (k *knownHosts) addHashed(hashed string, entry *hostEntry) bool {
	var id [2]salt
	first, second, _ := strings.Cut(hashed, "|")
	for i, text := range []string{first, second} {
		raw, err := base64.StdEncoding.DecodeString(text)
		if err != nil || len(raw) != sha1.Size {
			return false
		}
		id[i] = salt(raw)
	}
	// The entry under a salt alone marks the salt as listed.
	if _, listed := k.byHash[[2]salt{id[0]}]; !listed {
		k.byHash[[2]salt{id[0]}], k.salts = nil, append(k.salts, id[0])
	}
	k.byHash[id] = append(k.byHash[id], entry)
	return true
}

func hashName(key salt, name string) salt {
	mac := hmac.New(sha1.New, key[:])
	mac.Write([]byte(name))
	return salt(mac.Sum(nil))
}

func (k *knownHosts) lookup(name string) []*hostEntry {
	k.mu.RLock()
	defer k.mu.RUnlock()
	return k.find(name)
}

func (k *knownHosts) find(name string) []*hostEntry {
	found := slices.Clone(k.byName[name])
	for _, entry := range k.patterns {
		if sshconfig.MatchList(entry.names, name) {
			found = append(found, entry)
		}
	}
	for _, s := range k.salts {
		found = append(found, k.byHash[[2]salt{s, hashName(s, name)}]...)
	}
	return found
}

// record adds a host's key, unless another dial or another process has just
// recorded one: it then returns that host's entries. A key that cannot be
// written is still remembered, for the life of the client.
func (k *knownHosts) record(name string, key gossh.PublicKey, hash bool) (rivals []*hostEntry, err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	f, unfinished, err := k.openLocked()
	if err == nil {
		defer func() { err = errors.Join(err, f.Close()) }() // which unlocks
	}
	if rivals = withMarker(k.find(name), ""); len(rivals) > 0 {
		return rivals, nil
	}
	if hash {
		// One salt for the whole run: a lookup costs a hash for each salt in
		// the file, so one for each host would make a fleet quadratic.
		digest := hashName(k.ownSalt, name)
		name = "|1|" + base64.StdEncoding.EncodeToString(k.ownSalt[:]) + "|" + base64.StdEncoding.EncodeToString(digest[:])
	}
	line := name + " " + string(gossh.MarshalAuthorizedKey(key))
	if unfinished {
		line = "\n" + line
	}
	if err == nil {
		_, err = f.WriteString(line)
	}
	if err == nil {
		_, err = k.catchUp(f)
	}
	if err != nil {
		k.add(line, 0)
	}
	return nil, err
}

func (k *knownHosts) openLocked() (f *os.File, unfinished bool, err error) {
	if k.inMemory || k.file != nil && !k.file.Mode().IsRegular() {
		return nil, false, fmt.Errorf("%s is not a plain file", k.path)
	}
	if err := os.MkdirAll(filepath.Dir(k.path), 0o700); err != nil {
		return nil, false, err
	}
	if f, err = os.OpenFile(k.path, os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600); err != nil {
		return nil, false, err
	}
	// A stopped process must not block the fleet. Without the lock, a single
	// appending write still keeps lines whole.
	for deadline := time.Now().Add(3 * time.Second); !tryLock(f) && k.locks; time.Sleep(2 * time.Millisecond) {
		k.locks = time.Now().Before(deadline)
	}
	if unfinished, err = k.catchUp(f); err != nil {
		return nil, false, errors.Join(err, f.Close())
	}
	return f, unfinished, nil
}

func withMarker(entries []*hostEntry, marker string) (found []*hostEntry) {
	for _, entry := range entries {
		if entry.marker == marker {
			found = append(found, entry)
		}
	}
	return found
}

func withKey(entries []*hostEntry, key gossh.PublicKey) *hostEntry {
	for _, entry := range entries {
		if algorithm.SameKey(entry.key, key) {
			return entry
		}
	}
	return nil
}

// knownHostsData stands for a file's name in the entries of that option.
const knownHostsData = "KnownHostsData"

// parseKnownHosts refuses a line that in a file would be passed over: this text
// is written for castoff alone, and the line may be one that revokes a key.
func parseKnownHosts(data []byte) (*knownHosts, error) {
	if len(data) == 0 {
		return nil, nil
	}
	k := &knownHosts{path: knownHostsData, inMemory: true}
	k.reset()
	for i, line := range strings.Split(strings.TrimPrefix(string(data), "\ufeff"), "\n") {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' && !k.add(line, i+1) {
			return nil, fmt.Errorf("line %d of the known hosts is not of the form HOST TYPE KEY", i+1)
		}
	}
	return k, nil
}
