package tail

import (
	"os"
	"testing"
)

func TestPrivilegesAreNotLentThroughLinks(t *testing.T) {
	if os.Geteuid() != 0 || !privileged() {
		t.Skip("only root can make files for other users")
	}
	const ann = 4242
	r := newRig(t, "home/ann/*.log", "home/ann/folder/private")
	r.append("elsewhere/private", "not for Ann\n")
	r.append("disk/ann/by-a-container.log", r.lines(1))
	r.append("disk/ann/own", r.lines(1))
	r.must(os.Symlink("disk", r.path("home")))
	for link, target := range map[string]string{"own.log": "own", "foreign.log": r.path("elsewhere/private"), "folder": r.path("elsewhere")} {
		r.must(os.Symlink(target, r.path("disk/ann/"+link)))
	}
	for _, name := range []string{"", "own", "own.log", "foreign.log", "folder"} {
		r.must(os.Lchown(r.path("disk/ann/"+name), ann, ann))
	}
	r.wantOnce()
	r.must(os.Remove(r.path("disk/ann/foreign.log")))
	r.step(retryAfter)
	r.wantOnce()
	if r.status("home/ann/folder/private").Err == nil {
		t.Error("the refusal is not reported")
	}
}
