package server

import (
	"errors"
	"fmt"
	"net/url"
	"strings"

	"github.com/acme/function-appenv/internal/environment"
	"github.com/acme/function-appenv/internal/server/auth"
)

// Options are those of `appenv serve`, whose flags the errors name.
type Options struct {
	// MetricsAddress is apart from Address, since metrics name every team.
	Address, MetricsAddress string
	// PublicURL is the origin that browsers use.
	PublicURL string
	// NamespaceTemplate holds {team}.
	NamespaceTemplate string
	// LeaseNamespace is where replicas take turns at an idempotency key.
	LeaseNamespace string
	// SessionKey encrypts cookies. With nil, they open only in this process.
	SessionKey              []byte
	TLSCertFile, TLSKeyFile string
	// OIDC is off without an Issuer.
	OIDC auth.OIDCOptions
	// Expiry and Rotation have it act on ttl and on rotateEvery.
	Expiry, Rotation bool
	Limits
}

// Check returns every mistake in the options, and tidies the public URL.
func (o *Options) Check() error {
	var errs []error
	refuse := func(wrong bool, format string, args ...any) {
		if wrong {
			errs = append(errs, fmt.Errorf(format, args...))
		}
	}
	if o.PublicURL = strings.TrimSuffix(o.PublicURL, "/"); o.PublicURL != "" {
		u, err := url.Parse(o.PublicURL)
		refuse(err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Host == "" || u.Scheme+"://"+u.Host != o.PublicURL,
			"--public-url: %q is not allowed; use a scheme and a host alone, such as https://appenv.example.com", o.PublicURL)
	}
	if t := o.NamespaceTemplate; t != "" {
		refuse(!strings.Contains(t, teamPlaceholder) || !environment.LegalNamespace(strings.ReplaceAll(t, teamPlaceholder, "a")),
			"--namespace-template: %q is not allowed; use a namespace's name with %s in it, such as team-%[2]s", t, teamPlaceholder)
	}
	refuse((o.TLSCertFile == "") != (o.TLSKeyFile == ""), "--tls-cert-file and --tls-key-file go together")
	if o.OIDC.Issuer != "" {
		refuse(!strings.HasPrefix(o.OIDC.Issuer, "https://"), "--oidc-issuer: %q is not allowed; Kubernetes accepts only an https:// issuer", o.OIDC.Issuer)
		refuse(o.OIDC.ClientID == "", "--oidc-issuer needs --oidc-client-id")
		refuse(o.PublicURL == "", "--oidc-issuer needs --public-url, to which the provider sends browsers back")
	} else {
		refuse(o.OIDC.ClientID != "" || o.OIDC.ClientSecret != "" || o.OIDC.CA != nil, "the other --oidc flags need --oidc-issuer")
	}
	for _, limit := range []struct {
		flag  string
		value int
	}{
		{"requests-per-second", o.RequestsPerSecond}, {"max-connections", o.MaxConnections},
		{"max-streams", o.MaxStreams}, {"max-streams-per-user", o.MaxStreamsPerUser},
	} {
		refuse(limit.value < 1, "--%s: %d is not allowed; use 1 or more", limit.flag, limit.value)
	}
	return errors.Join(errs...)
}
