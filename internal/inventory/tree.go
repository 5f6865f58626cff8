package inventory

type kind uint8

const (
	null kind = iota
	scalar
	// literal is a scalar that Ansible is told not to take for a template.
	literal
	vault
	// miscased is a variable that Ansible would pass over for its capital letters.
	miscased
	list
	mapping
)

// form is what a scalar is, beyond its text.
type form uint8

const (
	quoted form = iota
	number
	boolean
	// python is text from an INI file that may be a list or map.
	python
)

// node is a value from JSON or YAML, with its line and its keys in order.
type node struct {
	// key is set in the items of a mapping.
	key   string
	text  string
	items []node
	line  int32
	kind  kind
	form  form
	// reformatted marks a number, such as 010 or 1.10, that YAML does not keep as written.
	reformatted bool
}

func (n node) isText() bool { return n.kind == scalar || n.kind == literal }

func (n node) at(file string) place { return place{file, int(n.line)} }

func (n node) get(key string) (node, bool) {
	for i := len(n.items) - 1; i >= 0 && n.kind == mapping; i-- {
		if n.items[i].key == key {
			return n.items[i], true
		}
	}
	return node{}, false
}

func (n node) has(key string) bool {
	_, found := n.get(key)
	return found
}

// maxDepth is far beyond any inventory, and keeps recursion short.
const maxDepth = 200
