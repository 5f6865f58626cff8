package provider

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"github.com/castoff-cli/castoff/launcher"
)

const scriptDoc = "Returns a self-contained launcher, as `castoff script` prints it, for user data or a `remote-exec` provisioner. " +
	"The same options give the same text. It holds the values of `env`, so anyone who can read it has them."

type script struct{}

func (script) Metadata(_ context.Context, _ function.MetadataRequest, resp *function.MetadataResponse) {
	resp.Name = "script"
}

func (script) Definition(_ context.Context, _ function.DefinitionRequest, resp *function.DefinitionResponse) {
	resp.Definition = function.Definition{
		Summary: "Generate a launcher", MarkdownDescription: scriptDoc,
		// An object type would make every option required.
		Parameters: []function.Parameter{function.DynamicParameter{
			Name: "options", MarkdownDescription: "An object with `os`, `name`, and one of `script`, `command` and `program`.", AllowUnknownValues: true,
		}},
		Return: function.StringReturn{},
	}
}

func (script) Run(ctx context.Context, req function.RunRequest, resp *function.RunResponse) {
	var argument types.Dynamic
	if resp.Error = req.Arguments.Get(ctx, &argument); resp.Error != nil {
		return
	}
	options, err := argument.ToTerraformValue(ctx)
	result := types.StringUnknown()
	if err == nil && options.IsFullyKnown() {
		var text []byte
		text, err = generate(objectOf(options))
		result = types.StringValue(string(text))
	}
	if err != nil {
		resp.Error = function.NewArgumentFuncError(0, err.Error())
		return
	}
	resp.Error = resp.Result.Set(ctx, result)
}

func generate(options object) ([]byte, error) {
	s, diags := decode((*settings).ofScript, options)
	all := flatten(s.groups)
	for _, name := range slices.Sorted(maps.Keys(options)) {
		if !slices.ContainsFunc(all, func(a attribute) bool { return a.name == name }) {
			return nil, fmt.Errorf("there is no option %q", name)
		}
	}
	for _, a := range all {
		if a.is(required) && !options.has(a.name) {
			return nil, fmt.Errorf("an object with `%s` is required", a.name)
		}
	}
	var text []byte
	if !diags.HasError() {
		var err error
		if text, err = s.launcher(); err == nil {
			return text, nil
		}
		diags.Append(s.invalid(err))
	}
	// Terraform ends the sentence itself.
	detail := diags[0].Detail()
	return nil, errors.New(diags[0].Summary() + ": " + detail[:len(detail)-1])
}

func (s *settings) launcher() ([]byte, error) {
	r, err := s.newRequest()
	if err != nil {
		return nil, err
	}
	plan, err := s.newPlan(r)
	if err != nil {
		return nil, err
	}
	text, _, err := plan.Script(s.config.OS, launcher.ScriptOptions{Dir: s.dir, Sudo: s.sudo, As: s.as, Wait: s.launcherWaits})
	return text, err
}
