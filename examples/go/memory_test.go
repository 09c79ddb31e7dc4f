package memory

import (
	"os"
	"strconv"
	"testing"
)

var kept []byte

func BenchmarkClone(b *testing.B) {
	size, err := strconv.Atoi(os.Getenv("BYTES"))
	if err != nil {
		size = 4096
	}
	source := make([]byte, size)
	b.SetBytes(int64(size))
	for i := 0; i < b.N; i++ {
		kept = append([]byte(nil), source...)
	}
}
