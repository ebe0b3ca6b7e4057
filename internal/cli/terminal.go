package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/spf13/cobra"
	"golang.org/x/term"
)

// steers reports whether a terminal would act on r rather than show it.
func steers(r rune) bool {
	return (unicode.IsControl(r) && r != '\n' && r != '\t') || unicode.Is(unicode.Bidi_Control, r)
}

// printable keeps text from a file or a cluster from steering the terminal.
func printable(message string) string {
	return strings.Map(func(r rune) rune {
		if steers(r) {
			return unicode.ReplacementChar
		}
		return r
	}, message)
}

// oneLine also keeps it from passing for further lines or columns.
func oneLine(text string) string {
	return printable(strings.NewReplacer("\n", " ", "\t", " ").Replace(text))
}

// say writes a line of the command's result.
func say(cmd *cobra.Command, format string, args ...any) {
	_, _ = fmt.Fprintln(cmd.OutOrStdout(), oneLine(fmt.Sprintf(format, args...)))
}

// note writes a line that is not part of the result, such as progress.
func note(cmd *cobra.Command, format string, args ...any) {
	cmd.PrintErrln(oneLine(fmt.Sprintf(format, args...)))
}

// writeTable aligns rows in columns, as kubectl does.
func writeTable(w io.Writer, rows [][]string) error {
	var aligned, out strings.Builder
	table := tabwriter.NewWriter(&aligned, 0, 0, 3, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = oneLine(cell)
		}
		_, _ = fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	_ = table.Flush() // A strings.Builder takes everything.
	for line := range strings.Lines(aligned.String()) {
		out.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return write(w, out.String())
}

func write(w io.Writer, text string) error {
	if _, err := io.WriteString(w, text); err != nil {
		return fmt.Errorf("cannot write the output: %w", err)
	}
	return nil
}

// isTerminal is true for a terminal's file, and for a stream that says it is one.
func isTerminal(stream any) bool {
	switch s := stream.(type) {
	case *os.File:
		return term.IsTerminal(int(s.Fd()))
	case interface{ IsTerminal() bool }:
		return s.IsTerminal()
	}
	return false
}

func useColour(cmd *cobra.Command) bool {
	return isTerminal(cmd.OutOrStdout()) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

var errUnconfirmed = errors.New("nothing was changed")

// confirm asks a question, and fails unless it gets one of the answers. It does
// not ask unless somebody can both see the question and type.
func confirm(cmd *cobra.Command, action, question string, answers ...string) error {
	if !isTerminal(cmd.InOrStdin()) || !isTerminal(cmd.ErrOrStderr()) {
		return fmt.Errorf("%s needs confirming, and there is no terminal to ask on; %w; pass --yes to go ahead", action, errUnconfirmed)
	}
	cmd.PrintErr(oneLine(question), " ")
	answer, err := bufio.NewReader(cmd.InOrStdin()).ReadString('\n')
	if err != nil {
		cmd.PrintErrln()
	}
	if err != nil || !slices.Contains(answers, strings.ToLower(strings.TrimSpace(answer))) {
		return fmt.Errorf("not confirmed; %w", errUnconfirmed)
	}
	return nil
}
