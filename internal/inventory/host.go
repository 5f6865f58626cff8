package inventory

import (
	"github.com/castoff-cli/castoff/internal/inventory/catalog"
)

// Transport is the way to reach a host.
type Transport = catalog.Transport

// The transports. Local comes only from ansible_connection=local.
const (
	SSH    = catalog.SSH
	WinRM  = catalog.WinRM
	WinRMS = catalog.WinRMS
	Local  = catalog.Local
)

// Host is one selected host. Name, Transport and Address are always set. In
// every other field, zero means that the user's files did not say.
type Host struct {
	// Name is the host as the user named it, after range expansion. It is
	// unique within a selection.
	Name      string
	Transport Transport
	// Address is a DNS name, an ssh_config alias, or an IP address without brackets.
	Address string
	Port    int
	User    string
	// Vars holds NAME=VALUE for each of the query's Vars. Hosts share equal strings.
	Vars []Secret

	Password     Secret
	SudoPassword Secret
	// PasswordError and SudoPasswordError say why the inventory's password cannot
	// be read. That matters only if the host asks for it.
	PasswordError, SudoPasswordError error
	// KeyFile is a private key. A leading "~/" is expanded, in all paths here.
	KeyFile string
	// KeyFrom is the file and line that gave KeyFile.
	KeyFrom string
	// OS is "unix" or "windows".
	OS string

	// SSHConfig is the file that ssh arguments named with -F.
	SSHConfig string
	// SSHOptions holds "Keyword=value" items, as for ssh -o, with the keyword
	// as the user spelt it. The first value for a keyword wins. Jump hosts
	// arrive as ProxyJump or ProxyCommand. Hosts may share the slice.
	SSHOptions []string

	// WinRMAuth is "ntlm", "basic", "kerberos" or "certificate".
	WinRMAuth string
	// WinRMPath is the path of the listener's URL.
	WinRMPath string
	// CACert, ClientCert and ClientKey are PEM files for WinRM.
	CACert, ClientCert, ClientKey string
	// Insecure skips the check of the WinRM server's certificate.
	Insecure bool
}

// Env returns Vars as plain text, for the host's payload.
func (h Host) Env() (env []string) {
	for _, entry := range h.Vars {
		env = append(env, string(entry))
	}
	return env
}

// Secret is a string that fmt and encoding/json do not print.
type Secret string

const hidden = "[hidden]"

// String hides the secret.
func (Secret) String() string { return hidden }

// GoString hides the secret.
func (Secret) GoString() string { return hidden }

// MarshalText hides the secret.
func (Secret) MarshalText() ([]byte, error) { return []byte(hidden), nil }

// Setting is a set of a host's optional settings.
type Setting uint

// The settings that a Query can ignore.
const (
	SettingUser Setting = 1 << iota
	SettingPassword
	SettingSudoPassword
	SettingKey // KeyFile, ClientCert and ClientKey
	SettingOS
	SettingSSHOptions // SSHConfig and SSHOptions
	SettingWinRMAuth
	SettingWinRMPath
	SettingCACert
	SettingInsecure
	SettingHostKeyPolicy

	// SettingsToConnect is all that a listing of hosts does not show.
	SettingsToConnect = SettingPassword | SettingSudoPassword | SettingKey | SettingOS |
		SettingWinRMAuth | SettingWinRMPath | SettingCACert | SettingInsecure
)
