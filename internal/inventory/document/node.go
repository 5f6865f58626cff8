package document

// Kind is what a node or variable holds. Collections come last.
type Kind uint8

// The kinds.
const (
	Null Kind = iota
	Scalar
	// Literal is a scalar that Ansible is told not to take for a template.
	Literal
	Vault
	// Miscased is a variable that Ansible would pass over for its capital letters.
	Miscased
	List
	Mapping
)

// Form is what a scalar is, beyond its text.
type Form uint8

// The forms.
const (
	Quoted Form = iota
	Number
	Boolean
	// Python is text from an INI file that may be a list or map.
	Python
)

// Node is a value from JSON or YAML, with its line and its keys in order.
type Node struct {
	// Key is set in the items of a mapping.
	Key   string
	Text  string
	Items []Node
	Line  int32
	Kind  Kind
	Form  Form
	// reformatted marks a number, such as 010 or 1.10, that YAML does not keep as written.
	reformatted bool
}

// IsText reports whether n is a scalar that can be read.
func (n Node) IsText() bool { return n.Kind == Scalar || n.Kind == Literal }

// At returns the place of n in file.
func (n Node) At(file string) Place { return Place{file, int(n.Line)} }

// Get returns a mapping's last item with that key.
func (n Node) Get(key string) (Node, bool) {
	for i := len(n.Items) - 1; i >= 0 && n.Kind == Mapping; i-- {
		if n.Items[i].Key == key {
			return n.Items[i], true
		}
	}
	return Node{}, false
}

// Has reports whether n is a mapping with that key.
func (n Node) Has(key string) bool {
	_, found := n.Get(key)
	return found
}

// MaxDepth is far beyond any inventory, and keeps recursion short.
const MaxDepth = 200
