package main

import (
	"strings"
	"testing"
)

func TestFlags(t *testing.T) {
	t.Setenv(certsVariable, "/tls")
	for args, change := range map[string]func(*flags){
		"":                                    func(*flags) {},
		"-d --insecure":                       func(f *flags) { f.debug, f.insecure = true, true },
		"--debug=Yes --insecure=no":           func(f *flags) { f.debug = true },
		"--tls-certs-dir= --address :1":       func(f *flags) { f.certsDir, f.address = "", ":1" },
		"--max-recv-message-size=8 --version": func(f *flags) { f.maxRequestMiB, f.version = 8, true },
	} {
		got, err := parseFlags(strings.Fields(args))
		if err != nil {
			t.Fatal(err)
		}
		want := flags{network: "tcp", address: ":9443", certsDir: "/tls", metricsAddress: ":8080", maxRequestMiB: 4, usage: got.usage}
		if change(&want); *got != want {
			t.Errorf("%q gave %+v, want %+v", args, *got, want)
		}
	}
	for _, word := range []string{"--plain", "serve", "--insecure=perhaps"} {
		if _, err := parseFlags([]string{word}); err == nil || !strings.Contains(err.Error(), strings.Split(word, "=")[0]) {
			t.Errorf("%s gave %v", word, err)
		}
	}
}
