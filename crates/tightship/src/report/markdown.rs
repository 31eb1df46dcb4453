//! Blocks as Markdown, in which nothing from an input is markup.

use super::blocks::Block;
use super::text::inert;

fn escaped(text: &str) -> String {
    let escape =
        |c: char| ["\\"].into_iter().filter(move |_| r"\`*_[]<>&|#~$@".contains(c)).flat_map(str::chars).chain([c]);
    text.chars().flat_map(escape).collect::<String>().replace("://", r"\://").replace("www.", r"www\.")
}

fn prose(text: &str) -> String {
    // Renderers disagree on a bar in a table's code span.
    let part = |(part, is_name): (&str, bool)| match is_name && !part.trim().is_empty() && !part.contains('|') {
        true => format!("`{part}`"),
        false if part.is_empty() && is_name => " ".into(),
        false => escaped(part),
    };
    inert(text).split('`').zip([false, true].into_iter().cycle()).map(part).collect::<String>().replace("``", "` `")
}

fn table<'a>(header: &[&str], rows: impl Iterator<Item = Vec<&'a str>>) -> String {
    let line = |cells: Vec<String>| format!("| {} |\n", cells.join(" | "));
    let head = [header.iter().map(|it| it.to_string()).collect(), vec!["---".into(); header.len()]];
    head.into_iter().chain(rows.map(|row| row.into_iter().map(prose).collect())).map(line).collect()
}

fn block(block: &Block) -> String {
    match block {
        Block::Section(title) => format!("## {}\n", prose(title)),
        Block::Subsection(title) => format!("### {title}\n"),
        Block::Paragraph(text) => prose(text) + "\n",
        Block::List(items) => items.iter().map(|item| format!("- {}\n", prose(item))).collect(),
        Block::LongList(items) => {
            let item = |lines: &Vec<String>| Vec::from_iter(lines.iter().map(|line| prose(line))).join("\n  ");
            items.iter().map(|lines| format!("- {}\n", item(lines))).collect()
        }
        Block::Facts(facts) => facts.iter().map(|(name, value)| format!("- **{name}:** {}\n", prose(value))).collect(),
        Block::Table(header, rows) => table(header, rows.iter().map(|row| row.iter().map(String::as_str).collect())),
        // No line of JSON starts with a backtick, so none can close the fence.
        Block::Listings(all) => {
            Vec::from_iter(all.iter().map(|(it, text)| format!("{it}:\n\n```json\n{text}\n```\n"))).join("\n")
        }
        Block::Blanks(captions) => captions.iter().map(|it| format!("- {}: {}\n", prose(it), "_".repeat(24))).collect(),
    }
}

pub(super) fn document(title: &str, blocks: &[Block]) -> String {
    blocks.iter().fold(format!("# {}\n", prose(title)), |text, each| text + "\n" + &block(each))
}
