package ingest

import (
	"context"
	"errors"

	"github.com/tachograph/tacho/ingest/internal/input/kube"
)

func (o DaemonOptions) checkPodLabels() error {
	if len(o.PodLabels) > 0 && !o.Kubernetes {
		return errors.New("--pod-label needs --kubernetes")
	}
	return kube.CheckLabels(o.PodLabels)
}

func (d *Daemon) watchKubernetes(podLabels []string) (err error) {
	d.watcher, err = kube.New(kube.Config{
		PodLabels: podLabels, Labels: d.in.options.Labels, Daemon: d.in.labeller.Hostname,
		Pipeline: d.in.newPipeline(d.in.config), Store: d.in.sink, Log: d.in.log,
	})
	d.receiver.Senders = d.watcher
	return err
}

// ProbeKubernetes tries each right that a Daemon needs to watch its cluster, and returns the API server's address.
func ProbeKubernetes(ctx context.Context) (address string, err error) {
	watcher, err := kube.New(kube.Config{})
	if err != nil {
		return "", err
	}
	return watcher.Check(ctx)
}
