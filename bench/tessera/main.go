// A transparency log on Tessera's POSIX driver, as a peer for the benchmark of single writes.
//
// POST /add takes an Ed25519 signature as unpadded base64url, a space, and the signed bytes. It checks the signature,
// appends the entry, and answers with its index and the first checkpoint that covers it. It parses no JSON, looks for
// no duplicate and builds no inclusion proof, so it does less for each write than the ledger does.
package main

import (
	"bytes"
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"encoding/base64"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"time"

	"github.com/transparency-dev/tessera"
	"github.com/transparency-dev/tessera/storage/posix"
	"golang.org/x/mod/sumdb/note"
)

// The shortest interval that the POSIX driver accepts.
const checkpointInterval = 100 * time.Millisecond

var (
	folder     = flag.String("folder", "", "where the log is kept")
	publicKey  = flag.String("public-key", "", "the Ed25519 key that signs entries, as unpadded base64url")
	batchSize  = flag.Uint("batch-size", tessera.DefaultBatchMaxSize, "a batch is written once it has this many entries")
	batchAge   = flag.Duration("batch-age", tessera.DefaultBatchMaxAge, "or once its first entry has waited this long")
	pollPeriod = flag.Duration("poll-period", time.Millisecond, "how often to look for a new checkpoint")
)

func main() {
	flag.Parse()
	key := must(base64.RawURLEncoding.DecodeString(*publicKey))
	if *folder == "" || len(key) != ed25519.PublicKeySize {
		log.Fatal("--folder and a --public-key of 32 bytes are required")
	}
	appender, awaiter := openLog(context.Background())
	http.Handle("POST /add", addHandler(key, appender, awaiter))
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	fmt.Printf("http://%s\n", listener.Addr())
	log.Fatal(http.Serve(listener, nil))
}

func openLog(ctx context.Context) (*tessera.Appender, *tessera.PublicationAwaiter) {
	signingKey, _, err := note.GenerateKey(rand.Reader, "tessera.bench")
	if err != nil {
		log.Fatal(err)
	}
	options := tessera.NewAppendOptions().
		WithCheckpointSigner(must(note.NewSigner(signingKey))).
		WithCheckpointInterval(checkpointInterval).
		WithBatching(*batchSize, *batchAge).
		WithGarbageCollectionInterval(0)
	appender, _, reader, err := tessera.NewAppender(ctx, must(posix.New(ctx, posix.Config{Path: *folder})), options)
	if err != nil {
		log.Fatal(err)
	}
	return appender, tessera.NewPublicationAwaiter(ctx, reader.ReadCheckpoint, *pollPeriod)
}

func addHandler(key ed25519.PublicKey, appender *tessera.Appender, awaiter *tessera.PublicationAwaiter) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		entry, err := io.ReadAll(http.MaxBytesReader(w, r.Body, tessera.DefaultEntrySizeLimit))
		if err != nil || !isSigned(entry, key) {
			http.Error(w, "the entry is not signed by the key", http.StatusUnprocessableEntity)
			return
		}
		index, checkpoint, err := awaiter.Await(r.Context(), appender.Add(r.Context(), tessera.NewEntry(entry)))
		if err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintf(w, "%d\n%s", index.Index, checkpoint)
	}
}

func isSigned(entry []byte, key ed25519.PublicKey) bool {
	encoded, message, _ := bytes.Cut(entry, []byte(" "))
	signature, err := base64.RawURLEncoding.DecodeString(string(encoded))
	return err == nil && ed25519.Verify(key, message, signature)
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
