package console

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	cdplog "github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

const phone, desk = 390, 1440

// screenshots, if set, is a folder for pictures of every page, in both themes and widths.
var screenshots = os.Getenv("TACHO_SCREENSHOTS")

// browser is a Chromium tab. Any script error or breach of the security policy fails its test.
type browser struct {
	t   *testing.T
	ctx context.Context
}

func newBrowser(t *testing.T) *browser {
	t.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("chromium is not installed")
	}
	ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(path), chromedp.NoSandbox)...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)

	var mu sync.Mutex
	var complaints []string
	err = chromedp.Listen(ctx, func(event any) {
		mu.Lock()
		defer mu.Unlock()
		switch event := event.(type) {
		case *runtime.EventExceptionThrown:
			complaints = append(complaints, event.ExceptionDetails.Text+" "+event.ExceptionDetails.Exception.Description)
		case *cdplog.EventEntryAdded:
			complaints = append(complaints, event.Entry.URL+": "+event.Entry.Text)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		mu.Lock()
		defer mu.Unlock()
		for _, complaint := range complaints {
			t.Error("Chromium: " + complaint)
		}
	})
	b := &browser{t, ctx}
	b.do(chromedp.EmulateViewport(desk, 900))
	b.prefer("light")
	return b
}

func (b *browser) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	b.must(chromedp.Do(b.ctx, steps...))
}

// load runs steps that lead to another page, and waits for it.
func (b *browser) load(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	response, err := chromedp.RunResponse(b.ctx, steps...)
	b.must(err)
	if response.Status != 200 {
		b.t.Fatalf("%s: status %d: %s", response.URL, response.Status, b.text("main"))
	}
}

func (b *browser) open(url string) {
	b.t.Helper()
	b.load(chromedp.Navigate(url))
}

func (b *browser) prefer(theme string) {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia,
		emulation.SetEmulatedMediaParams{Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: theme}}})
	b.must(err)
}

func evaluate[T any](b *browser, script string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](script))
	b.must(err)
	return value
}

// each evaluates a script for every element e that a selector finds.
func (b *browser) each(selector, script string) []string {
	b.t.Helper()
	return evaluate[[]string](b, "[...document.querySelectorAll(`"+selector+"`)].map(e => "+script+")")
}

func (b *browser) text(selector string) string {
	b.t.Helper()
	return evaluate[string](b, "document.querySelector(`"+selector+"`)?.innerText ?? ''")
}

func click(selector string) chromedp.Action[chromedp.Void] {
	return chromedp.Click(chromedp.CSS(selector))
}

// inspect checks the open page on a desk and on a phone.
func (b *browser) inspect(name string) {
	b.t.Helper()
	for _, failure := range b.each("[role=alert]", "e.closest('.panel')?.id + ': ' + e.innerText") {
		b.t.Errorf("%s: %s", name, failure)
	}
	if b.text("footer") == "" {
		b.t.Errorf("%s ends early", name)
	}
	for _, width := range []int64{phone, desk} {
		b.do(chromedp.EmulateViewport(width, 900))
		if excess := evaluate[int](b, "document.documentElement.scrollWidth - innerWidth"); excess > 0 {
			b.t.Errorf("%s is %d px too wide for %d px", name, excess, width)
		}
		if screenshots != "" {
			b.photograph(fmt.Sprintf("%s-%d", name, width), "dark")
			b.photograph(fmt.Sprintf("%s-%d", name, width), "light")
		}
	}
}

func (b *browser) photograph(name, theme string) {
	b.t.Helper()
	b.prefer(theme)
	picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
	b.must(err)
	b.must(os.WriteFile(filepath.Join(screenshots, name+"-"+theme+".png"), picture, 0o644))
}
