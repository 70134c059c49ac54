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
	"sync"
	"time"

	"github.com/klauspost/compress/zstd"

	"github.com/tachograph/tacho/ingest/internal/source"
)

const (
	// maxBody holds before and after decompression.
	maxBody = 64 << 20
	// A body up to smallBody, as vLLM's all are and an agent's mostly, is read straight into memory, and
	// unpacked there if it is zstd of up to smallContent. Any other goes through a file, and only a few at a time.
	smallBody    = 16 << 10
	smallContent = 256 << 10
	maxArriving  = 16
	maxWorking   = 2
	maxTurnWait  = 10 * time.Second
	// A gzip file may be sent with Content-Encoding: gzip on top.
	maxCompressions = 2
)

// A Refusal is why a body was not taken, and the status to answer with.
type Refusal struct {
	Status  int
	outcome string
	Reason  string
}

var tooLarge = &Refusal{http.StatusRequestEntityTooLarge, postInvalid,
	fmt.Sprintf("the body is over the limit of %d MiB after decompression: send it in pieces, or use tacho import", maxBody>>20)}

func unreadable(err error) *Refusal {
	if _, ok := errors.AsType[*fs.PathError](err); ok {
		return &Refusal{http.StatusServiceUnavailable, postSpoolError, fmt.Sprintf("cannot hold the body; free space in the data folder: %v", err)}
	} else if errors.Is(err, os.ErrDeadlineExceeded) {
		return &Refusal{http.StatusRequestTimeout, postInvalid, "the body came too slowly"}
	}
	return &Refusal{http.StatusBadRequest, postInvalid, fmt.Sprintf("cannot read the body: %v", err)}
}

// bodies reads request bodies in bounded memory and disk.
type bodies struct {
	dir               string
	arriving, working chan struct{}
}

func newBodies(dir string) *bodies {
	return &bodies{dir, make(chan struct{}, maxArriving), make(chan struct{}, maxWorking)}
}

// ReadBody returns the body of a post, without its gzip or zstd. Only a few large bodies are in memory at once, and
// release lets the next one in: call it when the body is decoded, and before any long wait.
func (r *Receiver) ReadBody(request *http.Request) (body []byte, release func(), refused *Refusal) {
	if request.ContentLength > maxBody {
		return nil, nil, tooLarge
	}
	head, err := io.ReadAll(io.LimitReader(request.Body, smallBody+1))
	if err != nil {
		return nil, nil, unreadable(err)
	}
	if body, ok := smallObject(head); ok {
		return body, func() {}, nil
	}
	file, release, refused := r.bodies.stage(request, io.MultiReader(bytes.NewReader(head), request.Body))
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

// smallDecoder's options are constant, so it cannot fail.
var smallDecoder = sync.OnceValue(func() *zstd.Decoder {
	decoder, _ := zstd.NewReader(nil, zstd.WithDecoderMaxMemory(smallContent))
	return decoder
})

// smallObject gives the content of a small body that is an object of JSON, or one of CBOR in zstd.
func smallObject(body []byte) (content []byte, ok bool) {
	const cborMap = 5 // in the top three bits
	if len(body) > smallBody || bytes.HasPrefix(body, []byte("{")) {
		return body, len(body) <= smallBody
	}
	content, err := smallDecoder().DecodeAll(body, nil)
	return content, err == nil && len(content) > 0 && content[0]>>5 == cborMap
}

// stage puts the decompressed body in an unnamed file. A slow sender holds only
// disk, and a body that is refused has stored nothing.
func (b *bodies) stage(request *http.Request, body io.Reader) (file *os.File, release func(), refused *Refusal) {
	switch encoding := strings.ToLower(request.Header.Get("Content-Encoding")); {
	case request.ContentLength > maxBody:
		return nil, nil, tooLarge
	case encoding != "" && encoding != "identity" && encoding != "gzip" && encoding != "zstd":
		return nil, nil, &Refusal{http.StatusUnsupportedMediaType, postInvalid, fmt.Sprintf("Content-Encoding %q is not read: use gzip or zstd", encoding)}
	case strings.HasPrefix(request.Header.Get("Content-Type"), "multipart/"):
		return nil, nil, &Refusal{http.StatusUnsupportedMediaType, postInvalid, "send the file itself as the body, as curl --data-binary @FILE does, not a form"}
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
	return file, sync.OnceFunc(func() { file.Close(); <-b.working }), nil
}

func awaitTurn(request *http.Request, turns chan<- struct{}) *Refusal {
	select {
	case turns <- struct{}{}:
		return nil
	case <-time.After(maxTurnWait):
	case <-request.Context().Done():
	}
	return &Refusal{http.StatusServiceUnavailable, postBusy, "too many large bodies are being read at once: try again"}
}

// unpack takes file over, and returns it or its decompressed copy.
func (b *bodies) unpack(file *os.File) (*os.File, *Refusal) {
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

func (b *bodies) copyToFile(r io.Reader) (*os.File, *Refusal) {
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
