// Package provider makes castoff's jobs resources of Terraform and OpenTofu.
//
// attributes.go lists every attribute once. The schemas, the decoding, the
// attribute that an error points at and the reference pages all come from there.
package provider

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/function"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/resource"
)

const providerDoc = "Starts long-running scripts on Unix and Windows hosts, over SSH or WinRM, fully detached. " +
	"It needs no castoff binary, here or on the hosts. With no settings it logs in as `ssh` would: with `~/.ssh/config`, " +
	"the agent and the default keys. A resource may override each login, trust and timeout setting."

// New returns the provider, and what ends its connections and the programs that carry them.
func New(version string) (_ provider.Provider, disconnect func()) {
	p := &castoff{version: version}
	return p, p.disconnect
}

type castoff struct {
	version string
	shared
}

func (p *castoff) Metadata(_ context.Context, _ provider.MetadataRequest, resp *provider.MetadataResponse) {
	resp.TypeName, resp.Version = "castoff", p.version
}

func (p *castoff) Schema(_ context.Context, _ provider.SchemaRequest, resp *provider.SchemaResponse) {
	resp.Schema = providerSchema(providerDoc, new(settings).ofProviderBlock())
}

func (p *castoff) ValidateConfig(_ context.Context, req provider.ValidateConfigRequest, resp *provider.ValidateConfigResponse) {
	_, resp.Diagnostics = decode((*settings).ofProviderBlock, objectOf(req.Config.Raw))
}

func (p *castoff) Configure(_ context.Context, req provider.ConfigureRequest, resp *provider.ConfigureResponse) {
	p.defaults = objectOf(req.Config.Raw)
	s, diags := decode((*settings).ofProviderBlock, p.defaults)
	if resp.Diagnostics = diags; !diags.HasError() && s.known(s.ofProvider()) {
		if _, err := p.client(s); err != nil {
			resp.Diagnostics.Append(s.invalid(err))
		}
	}
}

func (p *castoff) Resources(context.Context) []func() resource.Resource {
	return []func() resource.Resource{
		func() resource.Resource { return &job{&p.shared} },
		func() resource.Resource { return &wait{&p.shared} },
	}
}

func (p *castoff) DataSources(context.Context) []func() datasource.DataSource {
	return []func() datasource.DataSource{func() datasource.DataSource { return &jobData{&p.shared} }}
}

func (p *castoff) Functions(context.Context) []func() function.Function {
	return []func() function.Function{func() function.Function { return script{} }}
}
