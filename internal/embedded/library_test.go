package embedded

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha512"
	"encoding/base64"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// standInNPM puts an npm on PATH whose `pack` gives a package with this library, and returns its integrity.
func standInNPM(t *testing.T, library string) string {
	var tarball bytes.Buffer
	zipped := gzip.NewWriter(&tarball)
	archive := tar.NewWriter(zipped)
	for _, file := range [][2]string{{"package/index.js", "//"}, {"package/" + libraryName, library}} {
		_ = archive.WriteHeader(&tar.Header{Name: file[0], Size: int64(len(file[1]))})
		_, _ = io.WriteString(archive, file[1])
	}
	_, _ = archive.Close(), zipped.Close()
	dir := t.TempDir()
	for name, content := range map[string]string{"lib.tgz": tarball.String(), "npm": "#!/bin/sh\ncp " + dir + "/lib.tgz .\n"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	sum := sha512.Sum512(tarball.Bytes())
	return "sha512-" + base64.StdEncoding.EncodeToString(sum[:])
}

func TestFetchUnpacksTheLibraryAndNothingElse(t *testing.T) {
	target := filepath.Join(t.TempDir(), libraryName)
	var progress strings.Builder
	if err := (npmPackage{"lib", standInNPM(t, "ELF")}).install(t.Context(), target, &progress); err != nil {
		t.Fatal(err)
	}
	left, _ := filepath.Glob(filepath.Dir(target) + "/*")
	if content, _ := os.ReadFile(target); string(content) != "ELF" || len(left) != 2 || !strings.Contains(progress.String(), "Fetching") {
		t.Errorf("library %q, folder %v, progress %q", content, left, &progress)
	}
}

func TestFetchRefusesAnotherPackage(t *testing.T) {
	standInNPM(t, "not the pinned one")
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	if _, err := Library(t.Context(), "", io.Discard); err == nil || !strings.Contains(err.Error(), "integrity") {
		t.Errorf("got %v", err)
	}
	if path, err := FindLibrary(""); err == nil {
		t.Errorf("%s was left behind", path)
	}
}

func TestWithoutNPMTheErrorListsTheOtherWays(t *testing.T) {
	t.Setenv("PATH", "")
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	_, err := Library(t.Context(), "", io.Discard)
	for _, want := range []string{"npm is not installed", "--engine-library", "--clickhouse", ".deb"} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("no %q in %v", want, err)
		}
	}
}
