package plan

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/acme/function-appenv/api/restapi"
)

// maxComment leaves room within the 65,536 characters of a comment on GitHub.
const maxComment = 60_000

var (
	markup    = regexp.MustCompile("[\\\\`*_\\[\\]<>|~&#!$:%^]")
	backticks = regexp.MustCompile("`+")
)

// prose keeps text from becoming markup, a link or a mention.
func prose(text string) string {
	return strings.ReplaceAll(markup.ReplaceAllString(text, `\$0`), "@", "@&#8203;")
}

var markdownLabels = map[restapi.Kind]string{
	restapi.Irreversible: "**Cannot be undone.** ", restapi.Restart: "**Restart.** ", restapi.Risk: "**Risk.** ", restapi.OverBudget: "**Budget.** ",
}

// WriteMarkdown prints plans as one comment for a pull request. To fit, it leaves out
// the details first, and then the last plans.
func WriteMarkdown(w io.Writer, plans []*restapi.Plan) error {
	comment, fits := markdown(plans, true)
	if !fits {
		comment, _ = markdown(plans, false)
	}
	return comment.writeTo(w)
}

func markdown(plans []*restapi.Plan, detailed bool) (_ *page, fits bool) {
	comment := &page{}
	comment.line(plain, "<!-- appenv plan -->")
	for i, p := range plans {
		section := &page{}
		if section.summary(p); detailed && len(p.Resources) > 0 {
			section.details(p)
		}
		if comment.Len()+section.Len() > maxComment {
			comment.line(plain, "%d more do not fit in a comment. Run `appenv plan` for them.", len(plans)-i)
			return comment, false
		}
		fmt.Fprint(&comment.Builder, section.String())
	}
	return comment, true
}

func (pg *page) summary(p *restapi.Plan) {
	verdict := map[restapi.Action]string{restapi.Refuse: "refused", restapi.Unchanged: "no changes"}[p.Action]
	if verdict == "" {
		verdict = string(p.Action)
	}
	pg.line(plain, "### %s: %s", prose(title(p)), verdict)
	if pg.line(plain, ""); p.Refusal != nil {
		pg.line(plain, "**Nothing would change.** %s", prose(p.Refusal.Message))
		pg.line(plain, "")
		return
	}
	if len(p.Parameters) > 0 {
		pg.line(plain, "| Parameter | Before | After |")
		pg.line(plain, "|---|---|---|")
		for _, c := range p.Parameters {
			pg.line(plain, "| %s | %s | %s |", prose(c.Path), prose(show(c.Before)), prose(show(c.After)))
		}
		pg.line(plain, "")
	}
	for _, c := range p.Consequences {
		pg.line(plain, "- %s%s", markdownLabels[c.Kind], prose(c.Message))
	}
	if c := p.Cost; c != nil {
		pg.line(plain, "- Monthly cost: %s", prose(fmt.Sprintf("%s → %s (change: %s)", c.Before, c.After, c.Change)))
	}
	pg.line(plain, "")
}

func (pg *page) details(p *restapi.Plan) {
	text := &page{}
	for _, r := range p.Resources {
		text.resource(r)
	}
	text.order(p.Addons)
	fence := "```"
	for _, run := range backticks.FindAllString(text.String(), -1) {
		fence = max(fence, run+"`")
	}
	fmt.Fprintf(&pg.Builder, "<details><summary>Resources (%d)</summary>\n\n%stext\n%s%[2]s\n\n</details>\n\n", len(p.Resources), fence, text.String())
}
