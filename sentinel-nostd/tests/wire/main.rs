//! Rules and statistics as bytes.

mod golden;
mod loading;
mod properties;
mod random;
mod spent;
mod stats;

use sentinel_nostd::{
    Rule,
    rule::KeyRule,
    wire::{EncodeError, decode_rules, encode_rules},
};

fn encoded(rules: &[Rule<'_>]) -> Vec<u8> {
    let Err(EncodeError::BufferTooSmall { needed }) = encode_rules(rules.iter().copied(), &mut [])
    else {
        panic!("no frame fits an empty buffer")
    };
    let mut bytes = vec![0; needed];
    assert_eq!(encode_rules(rules.iter().copied(), &mut bytes).map(<[u8]>::len), Ok(needed));
    bytes
}

/// A sound frame around any payload.
fn frame(kind: u8, version: u8, payload: &[u8]) -> Vec<u8> {
    let mut bytes = [&[kind, version], &payload.len().to_le_bytes()[..3], payload].concat();
    bytes.extend(crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC).checksum(&bytes).to_le_bytes());
    bytes
}

#[track_caller]
fn assert_decodes_to(bytes: &[u8], expected: &[Rule<'_>]) {
    let decoded: Vec<_> = decode_rules(bytes).unwrap().collect();
    let lists: Vec<Vec<_>> = decoded.iter().map(|rule| rule.exceptions().collect()).collect();
    let whole = decoded.iter().zip(&lists).map(|(decoded, exceptions)| match decoded.rule {
        Rule::HotParam(rule) => Rule::HotParam(KeyRule { exceptions, ..rule }),
        rule => rule,
    });
    assert_eq!(whole.collect::<Vec<_>>(), expected);
}
