package sandbox

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/golang-jwt/jwt/v5"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
	"k8s.io/client-go/util/keyutil"
)

func (s *Sandbox) kubeconfig(name string) string {
	return s.path("kubeconfig", name)
}

// newUser writes the kubeconfig called name.
func (s *Sandbox) newUser(name, token, namespace string) (User, error) {
	server := "https://" + address(s.ports.apiServer)
	user := User{
		Config:     &rest.Config{Host: server, BearerToken: token, QPS: -1, TLSClientConfig: rest.TLSClientConfig{CAData: s.authority}},
		Kubeconfig: s.kubeconfig(name),
	}
	return user, clientcmd.WriteToFile(clientcmdapi.Config{
		Clusters:       map[string]*clientcmdapi.Cluster{"sandbox": {Server: server, CertificateAuthorityData: s.authority}},
		AuthInfos:      map[string]*clientcmdapi.AuthInfo{name: {Token: token}},
		Contexts:       map[string]*clientcmdapi.Context{"sandbox": {Cluster: "sandbox", AuthInfo: name, Namespace: namespace}},
		CurrentContext: "sandbox",
	}, user.Kubeconfig)
}

// serviceAccount signs in as an account of Crossplane's namespace, as its pod would.
func (s *Sandbox) serviceAccount(ctx context.Context, name string) (User, error) {
	return s.serviceAccountAs(ctx, name, name)
}

// serviceAccountAs also names the kubeconfig, for an account with several pods.
func (s *Sandbox) serviceAccountAs(ctx context.Context, name, kubeconfig string) (User, error) {
	year := int64(365 * 24 * time.Hour / time.Second)
	account := &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Namespace: systemNamespace, Name: name}}
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: &year}}
	if err := s.kube.SubResource("token").Create(ctx, account, request); err != nil {
		return User{}, fmt.Errorf("cannot get a token for service account %s: %w", name, err)
	}
	return s.newUser(kubeconfig, request.Status.Token, systemNamespace)
}

// awaitAccess waits until a service account of Crossplane's namespace may
// watch a resource. Aggregated roles take a moment to fill.
func (s *Sandbox) awaitAccess(ctx context.Context, account, group, resource string) error {
	return s.await(ctx, ControllerManager, func(ctx context.Context) error {
		review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
			User:               "system:serviceaccount:" + systemNamespace + ":" + account,
			ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: "watch", Group: group, Resource: resource},
		}}
		if err := s.kube.Create(ctx, review); err != nil {
			return err
		}
		if !review.Status.Allowed {
			return fmt.Errorf("%s may not watch %s.%s", review.Spec.User, resource, group)
		}
		return nil
	})
}

// ExpiredToken returns Crossplane's token, as the API server would have issued it to end an hour ago.
func (s *Sandbox) ExpiredToken() (string, error) {
	account, errAccount := clientcmd.BuildConfigFromFlags("", s.kubeconfig(crossplaneAccount))
	if errAccount != nil {
		return "", errAccount
	}
	key, errKey := keyutil.PrivateKeyFromFile(s.path("kubernetes", "signing.key"))
	claims := jwt.MapClaims{}
	issued, _, err := jwt.NewParser().ParseUnverified(account.BearerToken, claims)
	if err = errors.Join(errKey, err); err != nil {
		return "", err
	}
	end := time.Now().Add(-time.Hour).Unix()
	claims["exp"], claims["iat"], claims["nbf"] = end, end-3600, end-3600
	return issued.SignedString(key)
}
