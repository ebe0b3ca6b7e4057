// Command terraform-provider-appenv is the provider for Terraform and OpenTofu, which start it.
// With the argument install, it copies itself to where they look for providers.
package main

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/providerserver"

	"github.com/acme/function-appenv/internal/terraform"
)

func main() {
	var err error
	if slices.Equal(os.Args[1:], []string{"install"}) {
		err = terraform.Install(os.Stdout)
	} else {
		err = providerserver.Serve(context.Background(), terraform.New, providerserver.ServeOpts{Address: terraform.Address})
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}
