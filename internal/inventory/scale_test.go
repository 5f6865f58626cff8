package inventory

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/castoff-cli/castoff/internal/inventory/catalog"
)

func fleet(n int) []catalog.Target {
	ts := make([]catalog.Target, n)
	for i := range ts {
		ts[i] = catalog.Target{Transport: SSH, User: "ops", Address: fmt.Sprintf("10.%d.%d.%d", i>>16, i>>8&255, i&255), Port: 2222}
	}
	return ts
}

func allocated(f func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	f()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}

func TestHostLimit(t *testing.T) {
	if hosts, err := Select(Query{Hosts: []string{"n[1:100000]", "n1"}}); len(hosts) != catalog.MaxHosts {
		t.Errorf("got %d hosts, %v", len(hosts), err)
	}
	hosts, err := Select(Query{Hosts: []string{"n[1:100000]", "one-more"}})
	expectError(t, hosts, err, "100,000")
	for _, text := range []string{"n[1:100001]", "[g]\nn[1:400]x[1:400]", "g:\n  hosts:\n    n[0:999999999]:", "host,user\nn[0:100000],u", `["n[0:100000]"]`} {
		if bytes := allocated(func() { hosts, err = fromText(text) }); bytes > 2<<20 {
			t.Errorf("%q took %d bytes, so the range was expanded", text, bytes)
		}
		expectError(t, hosts, err, "100,000")
	}
}

func TestMemoryGrowsInProportion(t *testing.T) {
	for name, format := range formats {
		cost := func(n int) uint64 {
			text := format(fleet(n))
			return allocated(func() {
				if hosts, err := fromText(text); len(hosts) != n {
					t.Fatalf("%s: got %d hosts, %v", name, len(hosts), err)
				}
			})
		}
		if small, large := cost(500), cost(5000); large > 15*small {
			t.Errorf("%s: 500 hosts allocate %d bytes, and 5,000 allocate %d", name, small, large)
		}
	}
}

func BenchmarkSelect(b *testing.B) {
	for name, format := range formats {
		for _, n := range []int{catalog.MaxHosts / 10, catalog.MaxHosts} {
			b.Run(fmt.Sprintf("%s/%d", name, n), func(b *testing.B) {
				text := format(fleet(n))
				b.ReportAllocs()
				for b.Loop() {
					if hosts, err := fromText(text); len(hosts) != n {
						b.Fatalf("got %d hosts, %v", len(hosts), err)
					}
				}
			})
		}
	}
}
