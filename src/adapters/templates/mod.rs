//! The template languages of responses.

mod go;
mod handlebars;
mod paths;

use crate::ports::Renderers;

pub const RENDERERS: Renderers = Renderers {
    go: &go::GoTemplates,
    handlebars: &handlebars::Handlebars,
};

#[cfg(test)]
mod contract {
    use super::*;
    use crate::ports::{Renderer, TemplateData};

    /// The first two sources print `a` and then the capture `id`, the second only if `a` is set.
    fn fills_in_lists_names_and_refuses_bad_syntax(
        renderer: &dyn Renderer,
        [plain, conditional, malformed]: [&str; 3],
    ) {
        let data = TemplateData {
            variables: [("a".into(), "<&\">".into())].into(),
            captures: [("id".into(), "7".into())].into(),
        };
        for source in [plain, conditional] {
            let references = renderer.references(source).unwrap();
            assert!(
                references.variables.iter().all(|name| name == "a")
                    && !references.variables.is_empty()
            );
            assert_eq!(references.captures, ["id"]);
            assert_eq!(renderer.render(source, &data).unwrap(), "<&\"> 7".into());
        }
        assert!(renderer.references(malformed).is_err());
    }

    #[test]
    fn go() {
        let sources = [
            "{{ .a }} {{.capture.id}}",
            "{{ if .a }}{{ $.a }} {{ .capture.id | print }}{{ end }}",
            "{{ nofunc 1 }}",
        ];
        fills_in_lists_names_and_refuses_bad_syntax(RENDERERS.go, sources);
    }

    #[test]
    fn handlebars() {
        let sources = [
            "{{a}} {{capture.id}}",
            "{{#if a}}{{{a}}} {{capture.id}}{{/if}}",
            "{{#if a}}",
        ];
        fills_in_lists_names_and_refuses_bad_syntax(RENDERERS.handlebars, sources);
    }
}
