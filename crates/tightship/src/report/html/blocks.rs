//! Blocks as markup, and the frame of every page.

use maud::{DOCTYPE, Markup, PreEscaped, html};

use super::prose::{list, prose};
use crate::report::blocks::Block;
use crate::report::text::inert;

pub(super) fn block(block: &Block) -> Markup {
    html! {
        @match block {
            Block::Section(title) => h2 { (prose(title)) },
            Block::Subsection(title) => h3 { (title) },
            Block::Paragraph(text) => p { (prose(text)) },
            Block::List(items) => (list(items)),
            Block::LongList(items) => ul { @for lines in items { li { @for (number, line) in lines.iter().enumerate() { @if number > 0 { br; } (prose(line)) } } } },
            Block::Facts(facts) => dl { @for (name, value) in facts { dt { (name) } dd { (prose(value)) } } },
            Block::Table(header, rows) => table.rows {
                thead { tr { @for name in *header { th scope="col" { (name) } } } }
                @for row in rows { tr { @for (name, cell) in header.iter().zip(row) { td data-name=(name) { (prose(cell)) } } } }
            },
            Block::Listings(all) => div.listings { @for (caption, text) in all { figure { figcaption { (caption) } pre { (text) } } } },
            Block::Blanks(captions) => div.blanks { @for caption in captions { p { (prose(caption)) } } },
        }
    }
}

pub(super) fn frame(title: &str, body: Markup) -> String {
    let page = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'";
                meta name="viewport" content="width=device-width";
                title { (inert(title).replace('`', "")) }
                style { (PreEscaped(include_str!("page.css"))) }
            }
            body { (body) }
        }
    };
    page.into_string() + "\n"
}

pub(in crate::report) fn of_blocks(title: &str, blocks: &[Block]) -> String {
    frame(title, html! { main.letter { h1 { (prose(title)) } @for each in blocks { (block(each)) } } })
}
