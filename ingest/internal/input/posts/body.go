package posts

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/tachograph/tacho/ingest/internal/source"
)

const (
	// maxBody holds before and after decompression.
	maxBody = 64 << 20
	// A body up to smallBody, as vLLM's all are, is read straight into memory.
	// A larger or compressed one goes through a file, and only a few at a time.
	smallBody   = 16 << 10
	maxArriving = 16
	maxWorking  = 2
	maxTurnWait = 10 * time.Second
	// A gzip file may be sent with Content-Encoding: gzip on top.
	maxCompressions = 2
)

// refusal is why a body was not taken.
type refusal struct {
	status          int
	outcome, reason string
}

var tooLarge = &refusal{http.StatusRequestEntityTooLarge, postInvalid,
	fmt.Sprintf("the body is over the limit of %d MiB after decompression: send it in pieces, or use tacho import", maxBody>>20)}

func unreadable(err error) *refusal {
	if _, ok := errors.AsType[*fs.PathError](err); ok {
		return &refusal{http.StatusServiceUnavailable, postSpoolError, fmt.Sprintf("cannot hold the body; free space in the data folder: %v", err)}
	} else if errors.Is(err, os.ErrDeadlineExceeded) {
		return &refusal{http.StatusRequestTimeout, postInvalid, "the body came too slowly"}
	}
	return &refusal{http.StatusBadRequest, postInvalid, fmt.Sprintf("cannot read the body: %v", err)}
}

// bodies reads request bodies in bounded memory and disk.
type bodies struct {
	dir               string
	arriving, working chan struct{}
}

func newBodies(dir string) *bodies {
	return &bodies{dir, make(chan struct{}, maxArriving), make(chan struct{}, maxWorking)}
}

// load returns the decompressed body, which is valid until release is called.
func (b *bodies) load(request *http.Request) (body []byte, release func(), refused *refusal) {
	if request.ContentLength > maxBody {
		return nil, nil, tooLarge
	}
	head, err := io.ReadAll(io.LimitReader(request.Body, smallBody+1))
	if err != nil {
		return nil, nil, unreadable(err)
	}
	if len(head) <= smallBody && bytes.HasPrefix(head, []byte("{")) {
		return head, func() {}, nil
	}
	file, release, refused := b.stage(request, io.MultiReader(bytes.NewReader(head), request.Body))
	if refused != nil {
		return nil, nil, refused
	}
	info, err := file.Stat()
	if err == nil {
		body = make([]byte, info.Size())
		_, err = io.ReadFull(file, body)
	}
	if err != nil {
		release()
		return nil, nil, unreadable(err)
	}
	return body, release, nil
}

// stage puts the decompressed body in an unnamed file. A slow sender holds only
// disk, and a body that is refused has stored nothing.
func (b *bodies) stage(request *http.Request, body io.Reader) (file *os.File, release func(), refused *refusal) {
	switch encoding := strings.ToLower(request.Header.Get("Content-Encoding")); {
	case request.ContentLength > maxBody:
		return nil, nil, tooLarge
	case encoding != "" && encoding != "identity" && encoding != "gzip" && encoding != "zstd":
		return nil, nil, &refusal{http.StatusUnsupportedMediaType, postInvalid, fmt.Sprintf("Content-Encoding %q is not read: use gzip or zstd", encoding)}
	case strings.HasPrefix(request.Header.Get("Content-Type"), "multipart/"):
		return nil, nil, &refusal{http.StatusUnsupportedMediaType, postInvalid, "send the file itself as the body, as curl --data-binary @FILE does, not a form"}
	}
	if refused := awaitTurn(request, b.arriving); refused != nil {
		return nil, nil, refused
	}
	defer func() { <-b.arriving }()
	if file, refused = b.copyToFile(body); refused != nil {
		return nil, nil, refused
	}
	if refused := awaitTurn(request, b.working); refused != nil {
		file.Close()
		return nil, nil, refused
	}
	if file, refused = b.unpack(file); refused != nil {
		<-b.working
		return nil, nil, refused
	}
	return file, func() { file.Close(); <-b.working }, nil
}

func awaitTurn(request *http.Request, turns chan<- struct{}) *refusal {
	select {
	case turns <- struct{}{}:
		return nil
	case <-time.After(maxTurnWait):
	case <-request.Context().Done():
	}
	return &refusal{http.StatusServiceUnavailable, postBusy, "too many large bodies are being read at once: try again"}
}

// unpack takes file over, and returns it or its decompressed copy.
func (b *bodies) unpack(file *os.File) (*os.File, *refusal) {
	for layers := 0; ; layers++ {
		content, compressed, err := source.Decompress(io.NewSectionReader(file, 0, maxBody))
		if err != nil {
			file.Close()
			return nil, unreadable(err)
		} else if !compressed {
			return file, nil
		}
		packed, refused := file, unreadable(errors.New("it is compressed more than twice"))
		if layers < maxCompressions {
			file, refused = b.copyToFile(content)
		}
		content.Close()
		packed.Close()
		if refused != nil {
			return nil, refused
		}
	}
}

func (b *bodies) copyToFile(r io.Reader) (*os.File, *refusal) {
	file, err := os.CreateTemp(b.dir, "body-")
	if err != nil {
		return nil, unreadable(err)
	}
	_ = os.Remove(file.Name())
	// The wrapper hides ReadFrom, which would blame the file for the sender's errors.
	size, err := io.Copy(struct{ io.Writer }{file}, io.LimitReader(r, maxBody+1))
	if err == nil {
		_, err = file.Seek(0, io.SeekStart)
	}
	if err == nil && size <= maxBody {
		return file, nil
	}
	file.Close()
	if err != nil {
		return nil, unreadable(err)
	}
	return nil, tooLarge
}
