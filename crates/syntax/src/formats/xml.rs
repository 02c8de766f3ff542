//! XML as a stream of elements. This is the only module that knows quick-xml.

use quick_xml::escape::unescape;
use quick_xml::events::{BytesStart, Event as Raw};

pub enum Event<'a> {
    /// An empty element opens and closes like any other.
    Open(Tag<'a>),
    /// With the text that came just before the closing tag.
    Close { name: String, text: String },
}

pub struct Tag<'a>(BytesStart<'a>);

impl Tag<'_> {
    pub fn name(&self) -> &str {
        self.0.name().into_inner()
    }

    pub fn attribute(&self, name: &str) -> Option<String> {
        let value = self.0.try_get_attribute(name).ok()??.value;
        Some(unescape(&value).ok()?.into_owned())
    }
}

/// It ends early at the first thing that is not XML.
pub fn events(source: &str) -> impl Iterator<Item = Event<'_>> {
    let mut reader = quick_xml::Reader::from_str(source);
    reader.config_mut().expand_empty_elements = true;
    let mut last_tag_end = 0;
    std::iter::from_fn(move || {
        loop {
            let raw = reader.read_event().ok()?;
            let position = usize::try_from(reader.buffer_position()).ok()?;
            let event = match raw {
                Raw::Start(tag) => Event::Open(Tag(tag)),
                Raw::End(tag) => {
                    let between = source.get(last_tag_end..position).and_then(|text| text.rsplit_once('<'));
                    let text = between.and_then(|(text, _)| unescape(text).ok()).unwrap_or_default();
                    Event::Close { name: tag.name().into_inner().to_owned(), text: text.into_owned() }
                }
                Raw::Eof => return None,
                _ => continue,
            };
            last_tag_end = position;
            return Some(event);
        }
    })
}
