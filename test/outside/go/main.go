// Checks a running ledger with Go's own transparency-log packages. Arguments: URL, verifier key.
// Standard input is a JSON array of the ledger's answers to single writes.
package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"strings"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func get(path string) []byte {
	response := must(http.Get(os.Args[1] + path))
	defer response.Body.Close()
	return must(io.ReadAll(response.Body))
}

func open(checkpoint []byte) tlog.Tree {
	signed := must(note.Open(checkpoint, note.VerifierList(must(note.NewVerifier(os.Args[2])))))
	lines := strings.Split(signed.Text, "\n")
	return tlog.Tree{N: must(strconv.ParseInt(lines[1], 10, 64)), Hash: must(tlog.ParseHash(lines[2]))}
}

type tiles struct{}

func (tiles) Height() int                     { return 8 }
func (tiles) SaveTiles([]tlog.Tile, [][]byte) {}
func (tiles) ReadTiles(wanted []tlog.Tile) (data [][]byte, err error) {
	for _, tile := range wanted {
		// C2SP leaves the height out of the path.
		data = append(data, get("/log/"+strings.Replace(tile.Path(), "tile/8/", "tile/", 1)))
	}
	return data, nil
}

func main() {
	var answers []struct {
		Index      int64
		Leaf       map[string]any
		Inclusion  tlog.RecordProof
		Checkpoint string
	}
	check(json.NewDecoder(os.Stdin).Decode(&answers))
	head := open(get("/log/checkpoint"))
	for _, answer := range answers {
		// Go sorts a map's keys, which for a leaf is canonical JSON.
		leaf := tlog.RecordHash(must(json.Marshal(answer.Leaf)))
		then := open([]byte(answer.Checkpoint))
		check(tlog.CheckRecord(answer.Inclusion, then.N, then.Hash, answer.Index, leaf))

		var consistency struct{ Proof tlog.TreeProof }
		check(json.Unmarshal(get(fmt.Sprintf("/v1/consistency?from=%d&to=%d", then.N, head.N)), &consistency))
		check(tlog.CheckTree(consistency.Proof, head.N, head.Hash, then.N, then.Hash))

		fromTiles := must(tlog.ProveRecord(head.N, answer.Index, tlog.TileHashReader(head, tiles{})))
		check(tlog.CheckRecord(fromTiles, head.N, head.Hash, answer.Index, leaf))
	}
	fmt.Println("accepted", len(answers))
}
