//! The template languages of responses.

mod go;
mod handlebars;

use crate::domain::pattern::References;
use crate::ports::Renderers;

pub const RENDERERS: Renderers = Renderers {
    go: &go::GoTemplates,
    handlebars: &handlebars::Handlebars,
};

/// Notes a path such as `capture.id`. `at_root` says that it starts from the top-level data.
fn note_path(references: &mut References, path: &[&str], at_root: bool) {
    match path {
        ["capture", id, ..] => references.captures.push((*id).into()),
        ["capture"] | [] => references.all_captures = true,
        [name, ..] if at_root => references.variables.push((*name).into()),
        [name, ..] => references.possible.push((*name).into()),
    }
}

#[cfg(test)]
mod contract {
    use super::*;
    use crate::ports::{Renderer, TemplateData};

    /// `sources` fill in `a` then capture `id`; test `a`; and are malformed.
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
