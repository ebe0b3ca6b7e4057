package cli

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/acme/function-appenv/api/restapi"
	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/internal/compose"
	"github.com/acme/function-appenv/internal/kube"
	"github.com/acme/function-appenv/internal/schema"
)

// The statuses with --detailed-exit-codes. Without it each is 1. A plan with changes has 2.
const (
	exitRefused = iota + 3
	exitTimedOut
	exitNotFound
	exitNotAllowed
	exitUnreachable
)

// An exitError ends a command that has already said all there is to say.
type exitError int

func (e exitError) Error() string { return "exit status " + strconv.Itoa(int(e)) }

// A failure is an error whose wording has lost what kind it is.
type failure struct {
	error
	status int
}

func (f failure) Unwrap() error { return f.error }

func refusedf(format string, args ...any) error {
	return failure{fmt.Errorf(format, args...), exitRefused}
}

func timedOutf(format string, args ...any) error {
	return failure{fmt.Errorf(format, args...), exitTimedOut}
}

var statusOfReason = map[restapi.Reason]int{
	restapi.ReasonNotFound: exitNotFound, restapi.ReasonNoNamespace: exitNotFound,
	restapi.ReasonUnauthenticated: exitNotAllowed, restapi.ReasonForbidden: exitNotAllowed, restapi.ReasonCannotPlan: exitNotAllowed,
	restapi.ReasonUnreachable: exitUnreachable,
	restapi.ReasonExists:      exitRefused, restapi.ReasonDeleting: exitRefused,
	v1alpha1.ReasonInvalidParameters: exitRefused, v1alpha1.ReasonInvalidSettings: exitRefused, v1alpha1.ReasonUnsafeChange: exitRefused, v1alpha1.ReasonNameTaken: exitRefused,
}

func detailedStatus(err error) int {
	f, marked := errors.AsType[failure](err)
	_, byFunction := errors.AsType[*compose.Refusal](err)
	switch reason := kube.ReasonOf(err); {
	case marked:
		return f.status
	case statusOfReason[reason] != 0:
		return statusOfReason[reason]
	case byFunction, reason.Refuses(), schema.ProblemsIn(err) != nil, errors.Is(err, errUnconfirmed):
		return exitRefused
	}
	return 1
}
