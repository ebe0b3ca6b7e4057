package contract_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/acme/function-appenv/api/v1alpha1"
	"github.com/acme/function-appenv/test/rigs/testplane"
)

func TestMistakenAddonsAreRefusedByPathAndChangeNothing(t *testing.T) {
	var many []string
	for i := range v1alpha1.MaxAddons {
		many = append(many, fmt.Sprintf("a%d: {}", i))
	}
	d := deliverOnAWS(t, parameters{"services": []any{"database"}})
	d.changeCatalogue(`{sized: {terraform: {module: a}, schema: {properties: {
		size: {type: integer, minimum: 1}, zone: {type: string, enum: [a, b]}, label: {type: string, pattern: "^[a-z]+$", maxLength: 5},
		ratio: {type: number, maximum: 0.5}, ports: {type: array, uniqueItems: true, items: {type: integer, enum: [80, 443]}}}}},
		odd: {job: {image: a}, schema: {properties: {a: {oneOf: []}}}}, untyped: {job: {image: a}, schema: {properties: {a: {minimum: 1}}}},
		late: {job: {image: a}, tiers: [production]}, ranged: {helm: {chart: {repository: "oci://a", name: a, version: 1.x}}},
		prod-only: {terraform: {module: a}, tiers: [prod]}, own: {terraform: {module: "${values.module}"}}}`)
	good := d.XR

	for edit, want := range map[string]string{
		`{migrate: {after: [web]}}`:                                ".migrate: is in a cycle, migrate -> web -> migrate",
		`{bucket: {values: {a: "${addons.bucket.outputs.name}"}}}`: ".bucket: is in a cycle, bucket -> bucket",
		`{migrat: {}}`:                                                      `.migrat: the add-on "migrat" is not allowed; use bucket,`,
		`{Web: {}}`:                                                         `.Web: "Web" is not allowed as a name`,
		`{web: {after: [migrat]}}`:                                          `.web.after: "migrat" is not one of this environment's add-ons; add it to addons (did you mean migrate?)`,
		`{web: {value: {}}}`:                                                ".web.value: unknown field (did you mean values?)",
		`{bucket: null}`:                                                    `.web.values.bucketName: "bucket" is not one of this environment's add-ons`,
		`{migrate: {values: {image: null}}}`:                                ".migrate.values.image: is required",
		`{migrate: {values: {image: "a b"}}}`:                               `.migrate.values.image: "a b" is not an image`,
		`{migrate: {values: {imag: a}}}`:                                    ".migrate.values.imag: unknown field (did you mean image?)",
		`{migrate: {values: {note: [a]}}}`:                                  ".migrate.values.note: is a list or a block",
		`{sized: {values: {size: "3"}}}`:                                    `.sized.values.size: "3" is text, not a number`,
		`{sized: {values: {size: 0}}}`:                                      ".sized.values.size: 0 is not allowed; use a whole number, of at least 1",
		`{sized: {values: {ratio: 0.6}}}`:                                   ".sized.values.ratio: 0.6 is not allowed; use a plain number, of at most 0.5",
		`{sized: {values: {zone: c}}}`:                                      `.sized.values.zone: "c" is not allowed; use a or b`,
		`{sized: {values: {label: ABC}}}`:                                   "use text that has at most 5 characters and matches ^[a-z]+$",
		`{sized: {values: {ports: [80, 8080]}}}`:                            ".sized.values.ports[1]: 8080 is not allowed; use 80 or 443",
		`{sized: {values: {ports: [80, 80]}}}`:                              ".sized.values.ports: has 80 twice",
		`{web: {values: {id: 12345678901234567890}}}`:                       ".web.values.id: has more digits than a number can keep",
		`{web: {values: {a: "http://${database.host}"}}}`:                   ".web.values.a: has ${database.host} within other text",
		`{web: {values: {a: "${database.password}"}}}`:                      `.web.values.a: the reference "database.password" is not allowed`,
		`{web: {values: {a: "${cache.host}"}}}`:                             ".web.values.a: refers to the cache, and services has none",
		`{web: {values: {a: "${addons.migrate.outputs.a}"}}}`:               ".web.values.a: refers to migrate, which is a job add-on and has no outputs",
		`{prod-only: {}, web: {values: {a: "${addons.prod-only.secret}"}}}`: ".web.values.a: refers to prod-only, which tier dev does not get",
		`{web: {values: {a: [{b: "{{ .Release }}"}]}}}`:                     `.web.values.a[0].b: "{{ .Release }}" has {{`,
		`{web: {values: {"{{ a }}": b}}}`:                                   "has {{",
		`{bucket: {values: {a: '${file("x")}'}}}`:                           ".bucket.values.a: the reference",
		`{dashboards: {values: {a: "$(id)"}}}`:                              `.dashboards.values.a: "$(id)" may not stay text`,
		`{dashboards: {values: {a: "b: c"}}}`:                               "may not stay text",
		`{dashboards: {values: {a: "1.10"}}}`:                               "may not stay text",
		`{dashboards: {values: {a: "No"}}}`:                                 "may not stay text",
		`{dashboards: {values: {a: ""}}}`:                                   "may not stay text",
		`{dashboards: {values: {a: {b: c}}}}`:                               ".dashboards.values.a: is a list or a block",
		`{dashboards: {values: {a-b: c}}}`:                                  ".dashboards.values.a-b: cannot be the name of a Flux variable",
		`{odd: {}}`:                                                         "input.addons.odd.schema.properties.a.oneOf: unknown field",
		`{untyped: {}}`:                                                     "input.addons.untyped.schema.properties.a.type: is required",
		`{late: {}}`:                                                        `input.addons.late.tiers: "production" is not allowed`,
		`{ranged: {}}`:                                                      `input.addons.ranged.helm.chart.version: "1.x" is not an exact version`,
		`{own: {values: {module: a}}}`:                                      "input.addons.own.terraform.module: cannot have a reference",
		"{" + strings.Join(many, ",") + "}":                                 "spec.parameters.addons: has 104 entries; keep at most 100",
		`{web: {values: {a: ` + strings.Repeat("a", 50_000) + `}}}`:         "spec.parameters.addons: take 50 KiB as JSON; keep them within 48 KiB",
		`{web: {values: {a: ` + strings.Repeat("[", 20) + strings.Repeat("]", 20) + `}}}`: "is nested more than 16 deep",
	} {
		d.XR = good
		expectUntouched(t, d.Environment, func() { d.set(edit) })
		if d.Refusal == nil || !strings.Contains(d.Refusal.Message, want) {
			t.Errorf("%.80s: want a refusal with %q, got %v", edit, want, d.Refusal)
		}
	}
}

func TestTextThatLooksLikeCodeArrivesAsItIs(t *testing.T) {
	d := deliverOnAWS(t, nil)
	d.set(`{migrate: {values: {note: "$(id) $$"}}, bucket: {values: {name: 'a ${file("x")}', literal: "$${database.host}"}}, dashboards: {values: {n: 1.5, big: 10000000, ok: true}}}`)
	d.Expect("Ready")
	job := d.Resource(d.keysFrom("addon-migrate.")[0])
	for got, want := range map[string]string{
		asJSON(job.List("spec.template.spec.containers")):            `{"name":"NOTE","value":"$$(id) $$$$"}`,
		asJSON(d.Resource("addon-bucket").Get("spec")):               `"varmap":{"literal":"${database.host}","name":"a ${file(\"x\")}"}`,
		asJSON(d.chartValue("bucketName")):                           `"a ${file(\"x\")}"`,
		asJSON(d.Resource("addon-dashboards").Get("spec.postBuild")): `"big":"10000000"`,
	} {
		if !strings.Contains(got, want) {
			t.Errorf("want %s in %s", want, got)
		}
	}
}

func TestAClaimHasNoAddons(t *testing.T) {
	p := testplane.New(t, testplane.AWS())
	env := p.Claim("payments", "shop", parameters{"addons": map[string]any{}})
	p.Settle()
	env.ExpectRefusal(v1alpha1.ReasonInvalidParameters, "spec.parameters.addons: is not offered with claims")
}
