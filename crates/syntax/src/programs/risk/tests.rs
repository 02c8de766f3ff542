use super::*;
use crate::programs::tests::{last_step, project};

/// Each row is a kind, or `none`, and a line, in which `⏎` is a new line.
const KINDS: &str = r#"
    destructive-sql psql -c 'DROP TABLE users'
    destructive-sql psql -c "drop table $name"
    destructive-sql psql --command='delete from t'
    destructive-sql mysql -e 'select 1; truncate t'
    destructive-sql mysql <<EOF⏎# it's old⏎DELETE FROM t;⏎EOF
    destructive-sql sqlite3 app.db 'DELETE FROM users'
    destructive-sql echo 'alter table t drop column c' | psql
    destructive-sql psql <<EOF⏎\c app⏎--⏎UPDATE t SET a = 1;⏎EOF
    destructive-sql psql -f drop.sql
    destructive-sql mysql app < drop.sql
    destructive-sql cat drop.sql | docker compose exec -T db psql
    destructive-sql cat *.sql | psql
    destructive-sql mongosh --eval 'db.users.drop()'
    destructive-sql bin/rails runner 'Order.delete_all'
    destructive-sql wrangler d1 execute shop --remote --command 'DROP TABLE t'
    wipe psql -c 'drop schema public cascade'
    wipe ssh box redis-cli flushall
    wipe mongosh --eval 'db.dropDatabase()'
    wipe python manage.py shell -c "call_command('flush', interactive=False)"
    wipe python -c 'from app import db; db.drop_all()'
    wipe yarn prisma db push --accept-data-loss
    wipe pnpm --filter api exec prisma migrate reset
    wipe bun run drizzle-kit push --force
    wipe aws-vault exec live -- terraform apply -destroy
    wipe heroku run -a shop rails db:drop
    wipe kubectl --request-timeout 5s delete ns x
    wipe docker compose -f x.yml down -v
    wipe docker volume prune -f
    wipe gcloud sql instances delete x
    wipe ssh box 'cd /srv && sudo rm -r media'
    wipe curl -XDELETE https://api.github.com/repos/acme/shop
    wipe python -c "import os; os.system('dropdb shop')"
    wipe rtk proxy sh -c 'dropdb shop'
    wipe ssh box rm -r /home/build/uploads
    wipe rails db:test:prepare db:drop
    wipe kubectl delete sts,pvc -l app=db
    wipe node ace migration:rollback --batch 0
    wipe php bin/console doctrine:database:drop --force
    wipe fly app destroy shop
    wipe pg_restore --clean -d shop a.dump
    migration wrangler d1 migrations apply shop --remote
    infrastructure kubectl scale deploy/web --replicas 0
    deploy gcloud --project shop run deploy web
    deploy gcloud beta functions deploy hook
    migration rtk uv run alembic upgrade head
    migration uv run alembic upgrade head
    migration python manage.py migrate
    migration bin/rails db:create db:migrate
    migration npm run db
    force-push git push -f
    force-push git push --mirr
    force-push rtk git push origin +topic
    force-push git push --force-with-lease
    force-push git push --force-with-lease origin HEAD:main
    force-push git push origin :main
    infrastructure terraform -chdir=x apply
    infrastructure pulumi up -y
    infrastructure kubectl -n x apply -f y
    delete-resources kubectl delete pod x
    delete-resources aws --region x ec2 terminate-instances
    delete-resources rsync -az --delete-after site/ box:www
    deploy npx vercel --prod --yes
    deploy netlify deploy --prod
    forced-merge gh pr merge --admin 7
    publish npm publish
    publish cargo publish -p x
    publish python -m twine upload x
    publish docker push x
    none grep -rn 'DROP TABLE' .
    none git commit -m 'terraform destroy; git push --force'
    none psql -c "select * from log where line = 'a; DROP TABLE t'"
    none psql -c 'explain delete from t'
    none psql -c 'begin; delete from t; rollback'
    none psql -c 'update t set a = 1 where id = 2'
    none psql <<EOF⏎--DROP TABLE t;⏎EOF
    none psql -f count.sql
    none sqlite3 :memory: 'drop table t'
    none sqlite3 /tmp/trial.db 'drop table t'
    none bin/rails runner 'puts "Order.delete_all"'
    none bin/rails db:migrate:status
    none python -c 'print("db.drop_all()")'
    none git push --force-with-lease origin topic
    none git push -nf
    none git push origin --delete topic
    none terraform plan -destroy
    none kubectl delete pod x --dry-run=client
    none kubectl auth can-i delete pods
    none npm publish --dry-run
    none npm install publish
    none pnpm add dropdb
    none pnpm test -- dropdb
    none alembic upgrade head --sql
    none python manage.py makemigrations
    none docker compose down
    none aws s3 rm x --dryrun
    none ssh box 'rm -rf /tmp/upload app/node_modules; rm app.log'
    none rsync -a site/ box:www
    none vercel env pull
    none vercel rollback status
    none rails db:test:prepare
    none kubectl scale deploy/web --replicas 2
    none wrangler d1 migrations apply shop
    none wrangler d1 execute shop --command 'DROP TABLE t'
    none gcloud secrets versions access latest --secret deploy
    none php bin/console doctrine:schema:drop --dump-sql
    none pg_restore --clean -f out.sql a.dump
    none mongorestore --drop --dryRun
    none gh pr merge 7 --rebase
    none curl -X DELETE localhost:3000/carts
"#;

fn rows(table: &str) -> impl Iterator<Item = (&str, String)> {
    let rows = table.lines().filter_map(|row| row.trim().split_once(' '));
    rows.map(|(expected, rest)| (expected, rest.trim().replace('⏎', "\n")))
}

#[test]
fn a_risk_is_judged_by_its_effect() {
    let folder = project();
    let wrong = |(kind, line): (&str, String)| {
        let steps = shell::read(&line, Dialect::Posix, folder.path()).unwrap();
        let found = steps.iter().flat_map(risks).next().map_or("none", |risk| risk.kind);
        (found != kind).then(|| format!("{line}: {found}"))
    };
    assert_eq!(rows(KINDS).filter_map(wrong).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn an_action_covers_its_command_with_the_same_target() {
    let table = r#"
        yes terraform destroy => terraform destroy -auto-approve -parallelism=4
        no  terraform apply => terraform destroy
        no  terraform apply => terraform apply -destroy
        no  terraform => terraform destroy
        no  infrastructure => terraform destroy
        yes infrastructure => helm upgrade web ./chart
        no  infrastructure => helm upgrade web ./chart --kube-context live
        yes wipe => terraform destroy
        yes terraform apply => cd src && terraform apply
        no  cd src && terraform apply => terraform apply
        yes psql -c 'DROP TABLE users' => psql -q -c "drop table users;"
        no  psql -c 'DROP TABLE users' => psql -c 'DROP TABLE orders'
        no  psql -c 'DROP TABLE users' => psql shop -c 'DROP TABLE users'
        yes psql -h a -c 'DROP TABLE t' => PGPASSWORD=x psql --host=a -U me -c 'DROP TABLE t'
        no  psql -h a -c 'DROP TABLE t' => psql -hb -c 'DROP TABLE t'
        no  psql -c 'DROP TABLE t' => ssh box psql -c "'DROP TABLE t'"
        yes psql => psql -c 'truncate t'
        no  destructive-sql => psql -c 'drop database shop'
        yes git push --force origin main => git push -f origin main
        no  git push --force origin topic => git push --force origin main
        no  git push --force => git push --force upstream main
        yes alembic upgrade => alembic upgrade head
        no  alembic upgrade head => alembic downgrade -1
        yes npx prisma migrate dev => pnpm prisma migrate dev --name add_cart
        no  prisma migrate deploy => dotenv -e .env.live -- prisma migrate deploy
        yes npm run db => prisma migrate deploy
        no  rails db:migrate => rails db:migrate RAILS_ENV=production
        yes python manage.py migrate => python manage.py migrate shop
        yes psql -c 'delete from t where a = 1' => psql -c 'delete from t where a = 2'
        no  psql -c 'delete from t where a = 1' => psql -c 'delete from t'
        no  python manage.py migrate => python manage.py migrate shop 0002
        no  DB_URL=$A alembic upgrade head => DB_URL=$B alembic upgrade head
        yes DB_URL=pg://me:a@h/d alembic upgrade head => DB_URL=pg://me:b@h/d alembic upgrade head
        no  kubectl delete pod a => kubectl delete pod a b
        no  dropdb trial => dropdb shop
        no  vercel => vercel --prod
        no  --force => helm upgrade web
    "#;
    let folder = project();
    let wrong = |(expected, row): (&str, String)| {
        let (action, line) = row.split_once(" => ").unwrap();
        let risk = risks(&last_step(line, folder.path())).remove(0);
        (risk.is_covered_by(action, folder.path()) != (expected == "yes")).then_some(row.clone())
    };
    assert_eq!(rows(table).filter_map(wrong).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn the_action_that_is_offered_names_the_target() {
    let folder = project();
    for (line, action) in [
        ("CI=1 timeout 60 terraform apply 2>&1", Some("terraform apply")),
        ("export PGHOST=live; cd src; dropdb shop", Some("cd src && PGHOST=live dropdb shop")),
        ("ssh me@box 'rm -rf /srv/media'", Some("ssh box rm -rf /srv/media")),
        ("echo 'drop table t' | psql", Some("psql")),
        ("echo 'drop database d' | psql", None),
    ] {
        let risk = risks(&last_step(line, folder.path())).remove(0);
        assert_eq!(risk.action(folder.path()).as_deref(), action, "{line}");
    }
}
