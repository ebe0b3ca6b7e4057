package managed

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/component/postgres"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/object"
)

// No cloud reveals a password, so a provider publishes the one in its Secret on
// the assumption that the service has it. That is wrong for a service that it
// took over, and for one whose creation ended before the password was set. Such
// a password is doubted: it is never published, and the resource is pointed at
// another key with another password. That is a change, which the provider sends,
// and publishes only once the cloud has taken it.

// annotationDoubted names the last key whose password the service may not have.
// It goes once a later one is known to be given.
const annotationDoubted = "platform.acme.io/doubted-password"

// takenOn reports whether a provider has taken the resource on. Only then does
// it say anything about a cloud.
func takenOn(mr object.Object) bool {
	return slices.Contains(mr.Texts("metadata.finalizers"), "finalizer.managedresource.crossplane.io")
}

// A trust is how far a resource's password can be relied on.
type trust struct {
	// key is the one that the resource refers to.
	key string
	// doubted is the value for annotationDoubted, or "".
	doubted string
	// withheld is true if the published password may open nothing.
	withheld bool
	// due is true when it is time to move on to the next key.
	due bool
}

func (c Credential) trust(env *compose.Environment, observed compose.Observed, key string) trust {
	mr := observed[key].Object
	t := trust{key: cmp.Or(mr.Text(c.path()+".key"), c.Word), doubted: mr.Annotation(annotationDoubted)}
	ready, failing := mr.Condition("Ready").IsTrue(), problemOf(mr) != ""
	untried := t.doubted == "" && c.untried(env, observed, mr) && !mr.Terminating()
	notCreated := untried && !CreationRecorded(mr)
	skipped := c.Skipped != nil && (untried || Creating(mr)) && c.Skipped(mr)

	switch published := c.ValueIn(observed[key]); {
	case (notCreated && ready || skipped) && takenOn(mr):
		t.doubted = t.key
	case t.doubted == "" || t.doubted == t.key:
	case published != "" && published == c.stored(env, observed)[t.key]:
		t.doubted = ""
	case failing:
		// If the provider restarts before it succeeds, it assumes this one too.
		t.doubted = t.key
	}
	// The provider publishes a moment before it reports what it has found.
	t.withheld = t.doubted != "" || (notCreated && len(mr.Child("status.atProvider")) == 0)
	t.due = t.doubted == t.key && ready && !failing && Allows(mr, Update) && (c.Accepts == nil || c.Accepts(mr))
	return t
}

// untried reports whether the resource's password has yet to be put to use.
func (c Credential) untried(env *compose.Environment, observed compose.Observed, mr object.Object) bool {
	if c.Made == "" {
		return mr.Bool("spec.forProvider." + c.Toggle)
	}
	first, published := observed.Password(c.Made), postgres.OwnersPassword(observed)
	// A Secret that was lost comes back from the other, and proves nothing.
	lost := env.HasServed(postgres.Name) && (first == "" || published == "")
	return mr.Text(c.path()+".key") == c.Word && published != first && !lost
}

// CreationRecorded reports whether the provider has ever tried to create mr.
func CreationRecorded(mr object.Object) bool {
	return cmp.Or(mr.Annotation(object.AnnotationCreatePending), mr.Annotation(object.AnnotationCreateSucceeded), mr.Annotation(object.AnnotationCreateFailed)) != ""
}

// stored returns the contents of the Secret with the reissued passwords.
func (c Credential) stored(env *compose.Environment, observed compose.Observed) map[string]string {
	if c.Made != "" {
		return observed[c.reissuedKey()].SecretData()
	}
	return env.Required[c.reissuedKey()].SecretData()
}

// reissuedKey names that Secret, as a composed resource or as a required one.
func (c Credential) reissuedKey() string { return cmp.Or(c.Made, c.Word) + "-reissued" }

// issue returns which password a key holds: 1 for token, 2 for token-2.
func (c Credential) issue(key string) int {
	n, _ := strconv.Atoi(strings.TrimPrefix(key, c.Word+"-"))
	return max(n, 1)
}

func (c Credential) keyOf(issue int) string { return c.Word + "-" + strconv.Itoa(issue) }

// Report puts the password of the resource with that key into state, if the
// service is known to have it. Otherwise it adds the reason to the health there.
func (c Credential) Report(env *compose.Environment, observed compose.Observed, key string, state *compose.State) {
	if Rotated(observed[key].Object) {
		return
	}
	t, published := c.trust(env, observed, key), c.ValueIn(observed[key])
	if !t.withheld {
		state.Password = published
		return
	}
	state.Withheld = []string{published, c.stored(env, observed)[t.key]}
	if state.Health[key].State != v1alpha1.ResourceReady {
		return
	}
	message := fmt.Sprintf("it may never have been given its %s, and is getting a new one", c.Word)
	if !Allows(observed[key].Object, Update) {
		message = fmt.Sprintf("its %s is unknown, and it gets no new one while it is only observed", c.Word)
	} else if approval := env.MissingApproval(c.change(observed[key].Object)); t.due && c.Hurries && !env.Tier.ApplyImmediately && approval != "" {
		message = fmt.Sprintf("its %[1]s is unknown. A new %[1]s also applies at once any change that is scheduled for the maintenance window, so annotate the environment with %s=%s to have one set",
			c.Word, v1alpha1.AnnotationApproveChanges, approval)
	}
	state.Health[key] = compose.Health{State: v1alpha1.ResourceUpdating, Exists: true, Message: message}
}

// change is what an approval of a new password stands for.
func (c Credential) change(mr object.Object) string { return "new " + mr.Text(c.path()+".name") }

// reissue records any doubt on r, and returns the key that r should refer to.
func (b *Builder) reissue(r *compose.Resource, c Credential, t trust) string {
	if t.doubted != "" {
		r.Object.SetAnnotation(annotationDoubted, t.doubted)
	}
	const unknown, fresh = "unknown", "new"
	if !t.due || (c.Hurries && b.NewGate(c.change(b.Observed[r.Key].Object)).Pass(compose.Property{Name: c.Word}, unknown, unknown, fresh) != fresh) {
		return t.key
	}
	return c.keyOf(c.issue(t.key) + 1)
}

// A MadePassword is the Secret of a database password that the function makes.
type MadePassword struct {
	Name string
	// Lost is true if it has only just replaced one that the database has.
	Lost bool
}

// AddMadePassword composes that Secret, for the resource with that key.
func (b *Builder) AddMadePassword(key string, c Credential) MadePassword {
	p, observed := compose.Password{Key: c.Made, Suffix: postgres.Suffix}, b.Observed[key]
	if name, made := observed.Text(c.path()+".name"), b.ObjectName(c.Made, postgres.Suffix+"-password"); name == made || name == made+"-reissued" {
		p.InUse, p.Copy = Exists(observed.Object) || (CreationRecorded(observed.Object) && !Creating(observed.Object)), c.ValueIn(observed)
	}
	if b.Observed.Password(c.Made) == "" {
		p.Copy = cmp.Or(postgres.OwnersPassword(b.Observed), p.Copy)
	}
	name, lost := b.AddPassword(p)
	return MadePassword{name, lost}
}

// AddMadeCredential gives r that password.
func (b *Builder) AddMadeCredential(r *compose.Resource, c Credential, made MadePassword) {
	t := c.trust(b.Env, b.Observed, r.Key)
	key, secretName := b.reissue(r, c, t), made.Name
	// Once there, the Secret stays, even for a successor of r that starts afresh.
	if key != c.Word || b.Observed.Has(c.reissuedKey()) {
		passwords := c.stored(b.Env, b.Observed)
		// A lost Secret gets back the one that is in use.
		if inUse := cmp.Or(c.ValueIn(b.Observed[r.Key]), postgres.OwnersPassword(b.Observed)); t.key != c.Word && t.doubted == "" && inUse != "" {
			passwords[t.key] = cmp.Or(passwords[t.key], inUse)
		}
		// The first Secret is immutable. Passwords derived from it need not be.
		if first := b.Observed.Password(c.Made); key != c.Word && passwords[key] == "" {
			if first != "" {
				passwords[key] = first + strconv.Itoa(c.issue(key))
			}
			key = t.key // The provider would read one that is not stored yet as empty.
		}
		secret := compose.Secret(c.reissuedKey(), b.ObjectName(c.reissuedKey(), postgres.Suffix+"-password-reissued"), passwords)
		b.Add(secret)
		if key != c.Word {
			secretName = secret.Object.Name()
		}
	}
	r.Object.Set(c.path(), map[string]any{"name": secretName, "key": key})
	if made.Lost {
		c.Doubt(r)
	}
}

// KeepMadePassword is for a resource that has left that password: no response drops one.
func (b *Builder) KeepMadePassword(c Credential) {
	b.KeepSecret(c.Made)
	b.KeepSecret(c.reissuedKey())
}
