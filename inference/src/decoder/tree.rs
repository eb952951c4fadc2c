//! Texts that continue one trunk, merged so that a token which several begin with is read once.

use std::collections::HashMap;

/// Names a token by its row among a pass's states. Row 0 is the trunk's last token.
pub(super) type Row = usize;

#[derive(Default)]
pub(super) struct Tree {
    /// Each token and the row before it, from row 1 on.
    nodes: Vec<(Row, u32)>,
    rows: HashMap<(Row, u32), Row>,
}

/// Consecutive rows, of which only the last is continued by others.
pub(super) struct Branch {
    /// 0 for the trunk, and otherwise an earlier branch, counted from 1.
    pub parent: usize,
    pub tokens: Vec<u32>,
}

impl Tree {
    pub fn follow(&mut self, from: Row, token: u32) -> Row {
        *self.rows.entry((from, token)).or_insert_with(|| {
            self.nodes.push((from, token));
            self.nodes.len()
        })
    }

    /// Their tokens, one branch after another, are in the order of the rows.
    pub fn branches(&self) -> Vec<Branch> {
        let mut children = vec![0; self.nodes.len() + 1];
        for &(from, _) in &self.nodes {
            children[from] += 1;
        }
        let (mut branches, mut branch_of) = (Vec::<Branch>::new(), vec![0]);
        for (previous, &(from, token)) in self.nodes.iter().enumerate() {
            match branches.last_mut() {
                Some(last) if from == previous && children[from] == 1 => last.tokens.push(token),
                _ => branches.push(Branch {
                    parent: branch_of[from],
                    tokens: vec![token],
                }),
            }
            branch_of.push(branches.len());
        }
        branches
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shared_beginning_is_one_branch() {
        let mut tree = Tree::default();
        let ends = [&[5, 6, 7][..], &[5, 6, 8, 9], &[5], &[4], &[5, 6, 7, 1]]
            .map(|text| text.iter().fold(0, |row, &token| tree.follow(row, token)));
        assert_eq!(ends, [3, 5, 1, 6, 7]);
        let branches = tree.branches();
        let branches: Vec<_> = (branches.iter().map(|it| (it.parent, &it.tokens[..]))).collect();
        assert_eq!(
            branches,
            [
                (0, &[5, 6][..]),
                (1, &[7]),
                (1, &[8, 9]),
                (0, &[4]),
                (2, &[1])
            ]
        );
    }
}
