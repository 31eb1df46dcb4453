//! Host patterns: `node[01:20:2].example.com:2222`.

/// The names that a pattern stands for, of which there may be `room`, and its port.
pub(super) fn expand(pattern: &str, room: usize) -> Result<(Vec<String>, Option<u16>), String> {
    let outside_ranges: String = pattern.split('[').map(|part| part.rsplit(']').next().unwrap_or_default()).collect();
    let with_port = pattern.rsplit_once(':').filter(|_| outside_ranges.matches(':').count() == 1);
    let (pattern, port) =
        with_port.and_then(|(name, port)| Some((name, Some(port.parse().ok()?)))).unwrap_or((pattern, None));
    // An IPv6 address is put in brackets to set it off from a port.
    if let Some(address) = pattern
        .strip_prefix('[')
        .and_then(|rest| rest.strip_suffix(']'))
        .filter(|text| text.parse::<std::net::Ipv6Addr>().is_ok())
    {
        return Ok((vec![address.to_owned()], port));
    }
    let (mut names, mut rest) = (vec![String::new()], pattern);
    while let Some((before, (range, after))) =
        rest.split_once('[').and_then(|(before, tail)| Some((before, tail.split_once(']')?)))
    {
        let items = items(range, room / names.len()).ok_or_else(|| {
            format!(
                "`[{range}]` is not a range such as `[01:20]` or `[a:f]`, or takes the hosts past the limit of {}",
                tightship_source::limits::HOSTS
            )
        })?;
        names = names.iter().flat_map(|name| items.iter().map(move |item| format!("{name}{before}{item}"))).collect();
        rest = after;
    }
    Ok((names.into_iter().map(|name| name + rest).collect(), port))
}

fn items(range: &str, room: usize) -> Option<Vec<String>> {
    const LETTERS: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
    let mut parts = range.split(':');
    let (first, last) = (parts.next().map(|first| if first.is_empty() { "0" } else { first })?, parts.next()?);
    let step = parts.next().map_or(Some(1), |step| step.parse().ok().filter(|step| *step > 0))?;
    let width = if first.len() > 1 && first.starts_with('0') { first.len() } else { 0 };
    let items: Vec<_> = match (first.parse::<u64>(), last.parse::<u64>()) {
        (Ok(from), Ok(to)) if width == 0 || width == last.len() => {
            (from..=to).step_by(step).take(room + 1).map(|number| format!("{number:0>0$}", width.min(64))).collect()
        }
        _ if first.len() == 1 && last.len() == 1 => {
            LETTERS.get(LETTERS.find(first)?..=LETTERS.find(last)?)?.chars().step_by(step).map(String::from).collect()
        }
        _ => return None,
    };
    (parts.next().is_none() && (1..=room).contains(&items.len())).then_some(items)
}
