package fidelity

import (
	"bytes"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// A writeLog has every request that could change a cloud.
type writeLog struct {
	mu       sync.Mutex
	requests []string
}

// AWS posts every request, and Azure those that read a key.
var onlyReads = regexp.MustCompile(`^GET |\bAction=(Describe|List)|/list(Keys|SkusForScaling)\b`)

func (l *writeLog) of(cloud http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // The stand-in reports one that is cut short.
		r.Body = io.NopCloser(bytes.NewReader(body))
		if request := r.Method + " " + r.URL.Path + " " + string(body); !onlyReads.MatchString(request) {
			l.mu.Lock()
			l.requests = append(l.requests, request)
			l.mu.Unlock()
		}
		cloud.ServeHTTP(w, r)
	})
}

// naming returns those that hold the text.
func (l *writeLog) naming(text string) []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(l.requests), func(request string) bool { return !strings.Contains(request, text) })
}
