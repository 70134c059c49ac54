package main

import (
	"net"
	"testing"
)

func TestDemoAvoidsAPortInUse(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := listener.Addr().String()
	if got := freeAddress(address); got != "127.0.0.1:0" {
		t.Errorf("%s is in use, and the demo would listen on %s", address, got)
	}
	listener.Close()
	if got := freeAddress(address); got != address {
		t.Errorf("%s is free, and the demo would listen on %s", address, got)
	}
}
