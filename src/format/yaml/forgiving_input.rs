//! An input for the scanner that lets a comment start with no space before it.

use granit_parser::input::{SkipTabs, WhitespaceResult};
use granit_parser::{BorrowedInput, Input, StrInput};

pub(super) struct ForgivingInput<'a> {
    pub input: StrInput<'a>,
    /// This receives the offset of each `#` that needed a space before it.
    pub unseparated_comments: &'a mut Vec<usize>,
}

impl Input for ForgivingInput<'_> {
    /// The scanner calls this after a token, and refuses a `#` unless this reports a space.
    fn skip_ws_to_eol_blanks(&mut self, skip_tabs: SkipTabs) -> (usize, WhitespaceResult) {
        if self.look_ch() != '#' {
            return self.input.skip_ws_to_eol_blanks(skip_tabs);
        }
        self.unseparated_comments.extend(self.input.byte_offset());
        (0, WhitespaceResult::new(false, true))
    }

    fn lookahead(&mut self, count: usize) {
        self.input.lookahead(count);
    }

    fn buflen(&self) -> usize {
        self.input.buflen()
    }

    fn bufmaxlen(&self) -> usize {
        self.input.bufmaxlen()
    }

    fn raw_read_ch(&mut self) -> char {
        self.input.raw_read_ch()
    }

    fn raw_read_non_breakz_ch(&mut self) -> Option<char> {
        self.input.raw_read_non_breakz_ch()
    }

    fn skip(&mut self) {
        self.input.skip();
    }

    fn skip_n(&mut self, count: usize) {
        self.input.skip_n(count);
    }

    fn peek(&self) -> char {
        self.input.peek()
    }

    fn peek_nth(&self, n: usize) -> char {
        self.input.peek_nth(n)
    }

    fn byte_offset(&self) -> Option<usize> {
        self.input.byte_offset()
    }

    fn slice_bytes(&self, start: usize, end: usize) -> Option<&str> {
        self.input.slice_bytes(start, end)
    }
}

impl<'a> BorrowedInput<'a> for ForgivingInput<'a> {
    fn slice_borrowed(&self, start: usize, end: usize) -> Option<&'a str> {
        self.input.slice_borrowed(start, end)
    }
}
