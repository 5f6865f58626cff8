// Package memo lets the hosts of a fleet share what is costly to make.
package memo

import "sync"

// A Map computes a value once for each key.
type Map[T any] struct{ values sync.Map }

// Get returns the result of the first compute for a key.
func (m *Map[T]) Get(key string, compute func() (T, error)) (T, error) {
	value, ok := m.values.Load(key)
	if !ok {
		value, _ = m.values.LoadOrStore(key, sync.OnceValues(compute))
	}
	return value.(func() (T, error))()
}
